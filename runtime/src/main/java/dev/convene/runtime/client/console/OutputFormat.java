package dev.convene.runtime.client.console;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;

/** Turns what a job does into the bytes of one file. It is called on one thread at a time. */
public interface OutputFormat {
  default void begin(ByteWriter out) {}

  void output(LineTag lineTag, Output output, ByteWriter out);

  /** {@code job} is as in {@link LineTag}. */
  default void exited(int job, int rank, Exit exit, ByteWriter out) {}

  /** Called however the job ends. */
  default void end(JobResult result, ByteWriter out) {}
}
