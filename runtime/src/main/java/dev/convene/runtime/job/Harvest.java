package dev.convene.runtime.job;

/**
 * Asks for a folder on each host, whose files are brought home when the job's ranks have ended,
 * however they ended. Beside them, a file {@code HOST.clock} for each other host gives the
 * nanoseconds to add to its time of day to get the launcher's. No failure of this fails the job.
 *
 * @param variable tells each rank the folder of its host
 * @param home an existing folder on the launcher's host, where that host's ranks write directly
 * @param preload a library of Convene's to preload in each rank, where it is installed
 */
public record Harvest(String variable, String home, String preload) {}
