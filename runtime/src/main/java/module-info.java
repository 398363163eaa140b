import org.jspecify.annotations.NullMarked;

/** Places, starts, serves and ends parallel jobs. */
@NullMarked
module dev.convene.runtime {
  requires static org.jspecify;
  // Only for the log of a batch, and for the event log of a pool that the command starts.
  requires static com.fasterxml.jackson.core;
  // Only for a rank that compiles a source file.
  requires static java.management;
  requires static jdk.compiler;
  requires dev.convene.buffer;
  requires dev.convene.pmix;

  exports dev.convene.runtime.main to
      dev.convene.cli;
  exports dev.convene.runtime.job;
  exports dev.convene.runtime.job.options to
      dev.convene.cli;
  exports dev.convene.runtime.pool;
  exports dev.convene.runtime.core.inspect to
      dev.convene.cli;
  exports dev.convene.runtime.core.platform to
      dev.convene.cli;
  exports dev.convene.runtime.os to
      dev.convene.cli;
  exports dev.convene.runtime.os.command to
      dev.convene.cli;
  exports dev.convene.runtime.client.batch to
      dev.convene.cli;
  exports dev.convene.runtime.client.log to
      dev.convene.cli;
  exports dev.convene.runtime.client.control to
      dev.convene.cli;
  exports dev.convene.runtime.client.console to
      dev.convene.cli;
  exports dev.convene.runtime.plan.dialect to
      dev.convene.cli;
  exports dev.convene.runtime.plan.hardware to
      dev.convene.cli;
  exports dev.convene.runtime.plan.hosts to
      dev.convene.cli;
  exports dev.convene.runtime.plan.pinning to
      dev.convene.cli;
  exports dev.convene.runtime.text to
      dev.convene.cli;
  exports dev.convene.runtime.spi;

  uses dev.convene.runtime.spi.LaunchPlugin;
}
