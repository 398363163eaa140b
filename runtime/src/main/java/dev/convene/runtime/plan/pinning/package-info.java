/**
 * Reads Intel MPI's {@code I_MPI_PIN} variables. {@code placement/PinningBinder} applies them to a
 * host.
 */
package dev.convene.runtime.plan.pinning;
