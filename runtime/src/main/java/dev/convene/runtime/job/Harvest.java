package dev.convene.runtime.job;

/**
 * Asks for a directory on each host, whose files are copied to the launcher's host when the job's
 * ranks have ended, however they ended. For each other host, a file {@code HOST.clock} gives the
 * nanoseconds to add to its time of day to get the launcher's. A failed copy does not fail the job.
 *
 * @param variable the environment variable that gives each rank its host's directory
 * @param home an existing directory on the launcher's host, where that host's ranks write directly
 * @param preload a library of Convene's to preload in each rank, on hosts where it is installed
 */
public record Harvest(String variable, String home, String preload) {}
