import org.jspecify.annotations.NullMarked;

/** A PMIx client with no native code, and the wire codec that it shares with Convene's server. */
@NullMarked
module dev.convene.pmix {
  requires static org.jspecify;
  requires dev.convene.buffer;

  exports dev.convene.pmix;
  exports dev.convene.pmix.data;
  exports dev.convene.pmix.standard to
      dev.convene.comm,
      dev.convene.runtime;
  exports dev.convene.pmix.wire to
      dev.convene.runtime;
}
