/**
 * What stands between a pool and its users: {@code control} lets other processes reach a pool,
 * {@code console} writes a job's output for people and to files, and {@code batch} runs many jobs.
 * Nothing here knows whether a pool is in this process, and nothing depends on {@code main}.
 */
package dev.convene.runtime.client;
