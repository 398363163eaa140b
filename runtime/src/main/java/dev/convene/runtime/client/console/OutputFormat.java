package dev.convene.runtime.client.console;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;

/** A document format, such as XML, for a job's output and exits. One thread at a time calls it. */
public interface OutputFormat {
  default void begin(ByteWriter out) {}

  /** One line of output, with its newline if it has one. */
  void line(LineTag lineTag, Output output, ByteWriter out);

  /** {@code job} is as in {@link LineTag}. */
  default void exited(int job, int rank, Exit exit, ByteWriter out) {}

  /** An attempt has failed, and the job is to be restarted. */
  default void restarting(JobResult failed, ByteWriter out) {}

  /** Called however the job ends. */
  default void end(JobResult result, ByteWriter out) {}
}
