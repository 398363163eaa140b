import org.jspecify.annotations.NullMarked;

/** Places, starts, serves and ends parallel jobs. */
@NullMarked
module dev.convene.runtime {
  requires static org.jspecify;
  requires dev.convene.buffer;
  requires dev.convene.pmix;
  requires jdk.unsupported;

  exports dev.convene.runtime to
      dev.convene.cli;
  exports dev.convene.runtime.job to
      dev.convene.cli;
  exports dev.convene.runtime.console to
      dev.convene.cli;
  exports dev.convene.runtime.hosts to
      dev.convene.cli;
  exports dev.convene.runtime.spi;

  uses dev.convene.runtime.spi.LaunchPlugin;
}
