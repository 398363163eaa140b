package dev.convene.ranklog.log;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * Grows a log's file and hands it out in memory-mapped blocks. Zeros are written before a range is
 * mapped, because a store to a mapped page fails if the disk has no space for it.
 */
final class BlockAllocator {
  private static final int MAX_STEP = 100 * LogFormat.BLOCK_BYTES;
  private static final long MIN_LIMIT = 128 << 10;
  private static final long MIN_FREE_DISK = 16 << 20;
  private static final byte[] ZEROS = new byte[LogFormat.BLOCK_BYTES];

  private final Path path;
  private final long limit;
  private ByteBuffer mapped = ByteBuffer.allocate(0);
  private long used;

  BlockAllocator(Path path, long limit) {
    this.path = path;
    this.limit = limit;
  }

  long used() {
    return used;
  }

  /**
   * Whether another block fits the limit. About the last eighth is reserved for communicator
   * definitions, so that they are still recorded after the calls have filled the log.
   */
  boolean allowsBlock(boolean ofDefinitions) {
    return used + LogFormat.BLOCK_BYTES
        <= (ofDefinitions ? limit : limit - (limit - MIN_LIMIT) / 8);
  }

  /**
   * Maps the next {@code bytes}, a multiple of the block size. Fails if the disk is nearly full.
   */
  ByteBuffer allocate(int bytes) throws IOException {
    if (mapped.remaining() < bytes) {
      long step = Math.min(Math.min(used / 2, MAX_STEP), limit - used);
      mapped = map(Math.max(bytes, step - step % LogFormat.BLOCK_BYTES));
    }
    ByteBuffer piece = mapped.slice(mapped.position(), bytes).order(ByteOrder.LITTLE_ENDIAN);
    mapped.position(mapped.position() + bytes);
    used += bytes;
    return piece;
  }

  /**
   * Extends the file and maps the new range. An interrupt would close the channel, but it is meant
   * for the program. So it is cleared here, and restored afterwards.
   */
  private ByteBuffer map(long bytes) throws IOException {
    if (path.toFile().getUsableSpace() < bytes + MIN_FREE_DISK) {
      throw new IOException("the disk is nearly full");
    }
    boolean interrupted = false;
    try {
      while (true) {
        interrupted |= Thread.interrupted();
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
          file.seek(used);
          for (long written = 0; written < bytes; written += ZEROS.length) {
            file.write(ZEROS);
          }
          return file.getChannel().map(FileChannel.MapMode.READ_WRITE, used, bytes);
        } catch (ClosedByInterruptException again) {
          interrupted = true;
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
