package dev.convene.ranklog.log;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Reads from a log that its rank may still be writing. The bytes of one read are copied in no
 * particular order, but each read sees all that the rank wrote before what an earlier read saw. So
 * a count or a checksum needs a read of its own, before the read of what it covers.
 */
final class LogBytes implements Closeable {
  private final RandomAccessFile file;

  LogBytes(Path path) throws IOException {
    file = new RandomAccessFile(path.toFile(), "r");
  }

  static ByteBuffer buffer(int bytes) {
    return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  long size() throws IOException {
    return file.length();
  }

  ByteBuffer read(long position, int bytes) throws IOException {
    ByteBuffer buffer = buffer(bytes);
    read(position, buffer);
    return buffer;
  }

  /**
   * Fills a buffer, with zeros past the end of the file. Returns whether the file had all the
   * bytes.
   */
  @SuppressWarnings("ByteBufferBackingArray") // The buffer comes from buffer(int).
  boolean read(long position, ByteBuffer into) throws IOException {
    byte[] bytes = into.array();
    int present = 0;
    file.seek(position);
    while (present < bytes.length) {
      int count = file.read(bytes, present, bytes.length - present);
      if (count < 0) {
        break;
      }
      present += count;
    }
    // A system call is no barrier on Arm, where later loads could otherwise pass these.
    VarHandle.acquireFence();
    Arrays.fill(bytes, present, bytes.length, (byte) 0);
    return present == bytes.length;
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
