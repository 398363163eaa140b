package dev.convene.runtime.client.control;

import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import java.util.List;

/**
 * A message from a pool to a client. A {@code job} is 0 for the job that was submitted or followed,
 * or else the number of a job that it spawned.
 */
public sealed interface ControlResponse {
  /** The tag of an {@link Ended} that says why the pool is about to close the connection. */
  int CONNECTION = -1;

  int tag();

  record Accepted(int tag, int id) implements ControlResponse {}

  record Placed(int tag, int job, Placement placement) implements ControlResponse {}

  record TagLines(int tag, int job, boolean withRank, boolean withTime)
      implements ControlResponse {}

  record Wrote(int tag, int job, long serial, Output output) implements ControlResponse {}

  record Exited(int tag, int job, int rank, Exit exit) implements ControlResponse {}

  record Notice(int tag, int job, Message.NoticeLevel level, String text)
      implements ControlResponse {}

  /** If {@code wanted}, the client may send one more Input. If not, it sends no more. */
  record InputWanted(int tag, boolean wanted) implements ControlResponse {}

  /** The job is restarted when the client sends Consumed with this serial number. */
  record Restarting(int tag, long serial, JobResult failed) implements ControlResponse {}

  record Ended(int tag, JobResult result) implements ControlResponse {}

  /** A detached job's result. An {@link Ended} in its place says that the job is not known. */
  record Waited(int tag, JobResult result) implements ControlResponse {}

  record Inspected(int tag, Inspection inspection) implements ControlResponse {}

  record Status(int tag, PoolSnapshot snapshot) implements ControlResponse {}

  record Grown(int tag, Growth growth) implements ControlResponse {}

  record Draining(int tag, List<String> hosts) implements ControlResponse {}

  record Pong(int tag) implements ControlResponse {}
}
