package dev.convene.runtime.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.core.platform.Sink;
import java.util.function.Consumer;

/** A rank's stdin, which holds one piece until the rank reads it. */
final class SimStdin implements Sink {
  private final SimProcess reader;
  private byte[] piece;
  private Consumer<Boolean> done;
  private boolean closed;

  SimStdin(SimProcess reader, boolean open) {
    this.reader = reader;
    closed = !open;
  }

  @Override
  public void write(byte[] bytes, Consumer<Boolean> then) {
    assertThat(piece).as("an open write").isNull();
    piece = bytes;
    done = then;
    if (closed) {
      close();
    }
    reader.wake();
  }

  @Override
  public void close() {
    closed = true;
    take();
    reader.wake();
  }

  boolean isClosed() {
    return closed;
  }

  String read() {
    reader.await(() -> piece != null || closed);
    return take();
  }

  private String take() {
    String text = piece == null ? "" : new String(piece, UTF_8);
    if (piece != null) {
      Consumer<Boolean> then = done;
      reader.clock().soon(() -> then.accept(!closed));
    }
    piece = null;
    return text;
  }
}
