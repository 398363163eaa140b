package dev.convene.runtime.client.console;

import java.util.Optional;

/**
 * The origin of a piece of output, and the tag for its lines.
 *
 * @param source a number that tells this job from all others that write to the same file
 * @param job the number of a spawned job; 0 for the one that was submitted
 * @param tag what starts each line in plain text; it may be empty
 * @param stamp when the piece reached Convene, if the user asked for timestamps
 */
public record LineTag(int source, int job, String tag, Optional<String> stamp) {}
