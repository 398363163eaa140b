import org.jspecify.annotations.NullMarked;

/** Message passing for JVM ranks, with no native code. */
@NullMarked
module dev.convene.comm {
  requires static org.jspecify;
  requires dev.convene.buffer;
  requires transitive dev.convene.pmix;
  requires dev.convene.ranklog;

  exports dev.convene.comm;
}
