package dev.convene.runtime.core.platform;

import java.util.function.LongSupplier;

/**
 * The world as one Node sees it.
 *
 * @param random bits that nobody can guess
 */
public record Platform(
    Host host,
    Clock clock,
    Processes processes,
    Sockets sockets,
    Storage storage,
    LongSupplier random) {}
