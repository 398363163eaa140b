package dev.convene.runtime.core.platform;

import java.util.function.LongSupplier;

/**
 * All that a Node needs from its machine. Tests replace each part with the simulator's.
 *
 * @param random a source of unpredictable bits
 */
public record Platform(
    Host host,
    Clock clock,
    Processes processes,
    Sockets sockets,
    Storage storage,
    Hwloc hwloc,
    Workers workers,
    MemoryBudget memory,
    LongSupplier random) {}
