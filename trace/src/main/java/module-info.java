import org.jspecify.annotations.NullMarked;

/** Turns ranks' logs into a timeline and a report. None of it is public API. */
@NullMarked
module dev.convene.trace {
  requires static org.jspecify;
  requires com.fasterxml.jackson.core;
  requires dev.convene.ranklog;

  exports dev.convene.trace to
      dev.convene.cli;
}
