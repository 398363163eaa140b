package dev.convene.runtime.exchange;

import dev.convene.runtime.job.Placement;

/**
 * A job as the ranks of one host are told of it.
 *
 * @param host this host's index in the placement
 * @param directory the job's temporary folder here
 * @param oversubscribed whether this host has more ranks than CPUs
 */
public record Roster(
    String name, Placement placement, int host, String directory, boolean oversubscribed) {}
