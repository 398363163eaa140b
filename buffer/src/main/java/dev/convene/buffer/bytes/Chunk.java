package dev.convene.buffer.bytes;

import static java.lang.invoke.MethodHandles.byteArrayViewVarHandle;
import static java.nio.ByteOrder.BIG_ENDIAN;

import java.lang.invoke.VarHandle;
import org.jspecify.annotations.Nullable;

/** One link of a chain of bytes. Links point forward only, so those that were read are let go. */
final class Chunk {
  /** Eight bytes of an array as a big-endian number, at any offset. */
  static final VarHandle LONG = byteArrayViewVarHandle(long[].class, BIG_ENDIAN);

  /** How many bytes come before this chunk. */
  final long offset;

  byte[] bytes;
  int used;
  @Nullable Chunk next;

  Chunk(long offset, int capacity) {
    this.offset = offset;
    this.bytes = new byte[capacity];
  }
}
