package dev.convene.runtime.core.platform;

import java.util.function.Consumer;

/** A process's stdin. */
public interface Sink {
  /**
   * Writes all the bytes, and then says whether the reader is still there. One write may be open at
   * a time.
   */
  void write(byte[] bytes, Consumer<Boolean> done);

  /**
   * Gives the reader its end of file, and ends an open write. It is harmless to call this twice.
   */
  void close();
}
