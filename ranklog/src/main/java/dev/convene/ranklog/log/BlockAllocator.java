package dev.convene.ranklog.log;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/** A log's file, handed out in mapped pieces whose space on the disk is already taken. */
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

  /** About the last eighth is for communicators, whose list should outlast the timeline. */
  boolean allowsBlock(boolean ofDefinitions) {
    return used + LogFormat.BLOCK_BYTES
        <= (ofDefinitions ? limit : limit - (limit - MIN_LIMIT) / 8);
  }

  /** The next so many bytes, which are a number of blocks. Fails if the disk is nearly full. */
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

  /** The interrupt of a thread that happens to log is the program's, and must fail nothing here. */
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
