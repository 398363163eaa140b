/**
 * What {@code benchmarks/comm} runs: the JVM ranks, which mirror {@code ranks.c}, and the report
 * and plots of all three libraries' results.
 */
package dev.convene.benchmarks.comm;
