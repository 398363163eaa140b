package dev.convene.runtime.core.platform;

import dev.convene.runtime.plan.placement.Topology;

/**
 * What a Node knows of its machine.
 *
 * @param fabric whether it has a fast network or a GPU, which an MPI should be left to look for
 */
public record Host(String name, Topology topology, boolean fabric) {}
