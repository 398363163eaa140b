package dev.convene.runtime.message;

import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import java.util.List;

/** A message between the Head and a Node, about the job with a given number. */
public sealed interface Message {
  int job();

  /** From the Head to a Node. */
  sealed interface Down extends Message {}

  /** From a Node to the Head. */
  sealed interface Up extends Message {}

  /** Start this host's share of a job, under a name that is unique to it. */
  record Launch(int job, String name, JobSpec spec, Placement placement) implements Down {}

  /** Pass a signal on to the ranks. */
  record Forward(int job, Signal signal) implements Down {}

  /** End the ranks: with this signal, and after the job's grace with SIGKILL. */
  record Stop(int job, Signal signal) implements Down {}

  /** So much output has been consumed, and as much again may be sent. */
  record Credit(int job, StreamName stream, int bytes) implements Down {}

  /** A rank wrote something. */
  record Wrote(int job, Output output) implements Up {}

  /** A rank's process has been reaped. */
  record Exited(int job, int rank, Exit exit) implements Up {}

  /** The job cannot succeed. A Node says so once, and never of a rank that it stopped. */
  record Failed(int job, Failure failure) implements Up {}

  /** Words for the user, or if not {@code urgent}, for one who asked for details. */
  record Notice(int job, boolean urgent, String text) implements Up {}

  /** Nothing of the job is left on this host, and all its output has been sent. */
  record Finished(int job, List<String> lastWords) implements Up {}
}
