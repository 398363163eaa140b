package dev.convene.runtime.client.console;

import java.time.OffsetDateTime;
import java.util.Optional;

/**
 * Whose output a piece is, and what is to be said of that.
 *
 * @param author tells a job from any other that writes to the same file
 * @param job the number of a spawned job; 0 for the one that was submitted
 * @param tag what starts each of its lines in plain text; it may be empty
 * @param stamp when it reached Convene, if the user asked for that
 */
public record LineTag(int source, int job, String tag, Optional<OffsetDateTime> stamp) {}
