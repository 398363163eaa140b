package dev.convene.runtime.os;

import dev.convene.runtime.core.platform.Sink;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The writing end of a process's stdin. */
final class PipeSink implements Sink {
  private final EventLoop loop;
  private final int descriptor;
  private ByteBuffer rest = ByteBuffer.allocate(0);
  private @Nullable Consumer<Boolean> done;
  private boolean closed;

  PipeSink(EventLoop loop, int descriptor) {
    this.loop = loop;
    this.descriptor = descriptor;
    Descriptors.makeNonBlocking(descriptor);
  }

  @Override
  public void write(byte[] bytes, Consumer<Boolean> then) {
    rest = ByteBuffer.wrap(bytes);
    done = then;
    flush();
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      loop.unwatch(descriptor);
      Descriptors.close(descriptor);
    }
    finish();
  }

  private void flush() {
    while (!closed && rest.hasRemaining()) {
      int count = Descriptors.write(descriptor, rest);
      if (count == -Errno.EAGAIN) {
        loop.watch(descriptor, EventLoop.WRITABLE, this::flush);
        return;
      } else if (count < 0) {
        close();
      }
    }
    if (!closed) {
      loop.unwatch(descriptor);
    }
    finish();
  }

  private void finish() {
    Consumer<Boolean> then = done;
    done = null;
    if (then != null) {
      then.accept(!closed);
    }
  }
}
