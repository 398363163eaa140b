package dev.convene.runtime.os;

import dev.convene.runtime.core.platform.Source;
import org.jspecify.annotations.Nullable;

/** The reading end of a rank's pipe or pseudo-terminal. */
record PipeSource(EventLoop loop, int descriptor) implements Source {
  @Override
  public void watch(Runnable ready) {
    loop.watch(descriptor, EventLoop.READABLE, ready);
  }

  @Override
  public void pause() {
    loop.unwatch(descriptor);
  }

  @Override
  public byte @Nullable [] read() {
    return loop.read(descriptor);
  }

  @Override
  public void close() {
    pause();
    Descriptors.close(descriptor);
  }
}
