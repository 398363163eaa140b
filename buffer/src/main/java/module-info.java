import org.jspecify.annotations.NullMarked;

/** Typed buffers, and the bounded reader and writer under every codec of Convene. */
@NullMarked
module dev.convene.buffer {
  requires static org.jspecify;

  exports dev.convene.buffer;
  exports dev.convene.buffer.bytes to
      dev.convene.pmix,
      dev.convene.ranklog,
      dev.convene.comm,
      dev.convene.runtime,
      dev.convene.cli;
}
