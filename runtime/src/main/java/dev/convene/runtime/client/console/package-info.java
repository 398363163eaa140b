/**
 * Writes a job's output, and Convene's own messages, to this process's stdout and stderr and to
 * files. It keeps the lines of different ranks apart. While a job runs, only its own threads block.
 * Start with {@link dev.convene.runtime.client.console.Console}.
 */
package dev.convene.runtime.client.console;
