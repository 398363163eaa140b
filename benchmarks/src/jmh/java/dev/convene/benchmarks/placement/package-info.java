/**
 * Times placement and the reading of hostfiles, for {@code benchmarks/placement}. It needs no JMH,
 * since a launch does this work once, and cold.
 */
package dev.convene.benchmarks.placement;
