package dev.convene.trace.replay;

import java.io.IOException;

/**
 * Receives calls, regions and messages as they end. It must not keep a {@link TimedCall}, which is
 * reused.
 */
public interface ReplayListener {
  default void call(TimedCall call) throws IOException {}

  default void region(TimedCall region) throws IOException {}

  /** A message that was sent at {@code sent} was received by this call. */
  default void message(TimedCall.Track sender, long sent, TimedCall receiver) throws IOException {}

  /** Whether it can show a message that has an end outside the time range of its calls. */
  default boolean clipsMessages() {
    return false;
  }
}
