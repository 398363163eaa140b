import org.jspecify.annotations.NullMarked;

/** What JVM ranks and the tracer share. None of it is public API. */
@NullMarked
module dev.convene.ranklog {
  requires static org.jspecify;
  requires dev.convene.buffer;

  exports dev.convene.ranklog to
      dev.convene.comm,
      dev.convene.trace;
  exports dev.convene.ranklog.log to
      dev.convene.comm,
      dev.convene.trace;
}
