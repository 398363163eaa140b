/**
 * Typed buffers under JMH: beside libopen-pal on the same values, and alone at growing sizes.
 * {@code benchmarks/buffers} builds them with the C side, and starts {@link
 * dev.convene.benchmarks.buffer.BufferReport}.
 */
package dev.convene.benchmarks.buffer;
