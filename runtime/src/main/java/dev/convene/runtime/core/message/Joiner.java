package dev.convene.runtime.core.message;

import dev.convene.runtime.job.HostEntry;
import java.util.Optional;

/**
 * A Node that joins a running tree.
 *
 * @param address the line of the {@code NodeAddress} at which its process listens already. With
 *     none, its parent starts it
 */
public record Joiner(int node, int parent, HostEntry host, Optional<String> address) {}
