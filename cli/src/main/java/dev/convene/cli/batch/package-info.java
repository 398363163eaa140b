/**
 * {@code convene batch}: reads the batch's options, checks its file, and shows its progress. The
 * runtime's {@code BatchScheduler} runs the jobs.
 */
package dev.convene.cli.batch;
