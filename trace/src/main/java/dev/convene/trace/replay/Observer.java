package dev.convene.trace.replay;

import java.io.IOException;

/** Hears of calls, regions and messages as they end. It must keep no {@link Call}. */
public interface Observer {
  default void call(Call call) throws IOException {}

  default void region(Call region) throws IOException {}

  /** A message that left at {@code sent} had arrived by the end of this call. */
  default void message(Call.Track sender, long sent, Call receiver) throws IOException {}
}
