package dev.convene.runtime.control;

import dev.convene.runtime.inspect.Survey;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.message.Message;

/**
 * What a pool says to a caller. A {@code job} is 0 for the one that was submitted, or else one that
 * it spawned.
 */
public sealed interface News {
  int tag();

  record Accepted(int tag, int id) implements News {}

  record Placed(int tag, int job, Placement placement) implements News {}

  record Wrote(int tag, int job, long serial, Output output) implements News {}

  record Exited(int tag, int job, int rank, Exit exit) implements News {}

  record Notice(int tag, int job, Message.Tone tone, String text) implements News {}

  /** Input may be sent, or if it is not {@code wanted}, should be no longer. */
  record Hungry(int tag, boolean wanted) implements News {}

  record Ended(int tag, JobResult result) implements News {}

  record Found(int tag, Survey survey) implements News {}

  record Status(int tag, PoolStatus status) implements News {}
}
