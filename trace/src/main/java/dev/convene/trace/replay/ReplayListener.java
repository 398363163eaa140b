package dev.convene.trace.replay;

import java.io.IOException;

/** Hears of calls, regions and messages as they end. It must keep no {@link TimedCall}. */
public interface ReplayListener {
  default void call(TimedCall call) throws IOException {}

  default void region(TimedCall region) throws IOException {}

  /** A message that left at {@code sent} had arrived by the end of this call. */
  default void message(TimedCall.Track sender, long sent, TimedCall receiver) throws IOException {}
}
