package dev.convene.runtime.client.batch;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The options of a batch as a whole.
 *
 * @param outputDirectory where each job's stdout and stderr are kept, in place of being shown
 * @param resume whether to skip the jobs that the log shows as passed
 * @param stallAfter how long a write to the log may take before the user is told
 * @param inAllocation whether a scheduler may signal the ranks, which may then exit with 0
 * @param lastStart the time after which no job is started
 * @param halt the number of failed jobs after which no job is started
 */
public record BatchConfig(
    int retries,
    Optional<OutputDirectory> outputDirectory,
    Optional<BatchLog> log,
    boolean resume,
    Duration stallAfter,
    boolean inAllocation,
    Optional<Instant> lastStart,
    OptionalInt halt) {}
