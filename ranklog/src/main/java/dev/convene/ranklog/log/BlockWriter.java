package dev.convene.ranklog.log;

import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/**
 * Keeps the heading of a block up to date. The position of the block's buffer is the end of its
 * records.
 */
final class BlockWriter {
  private BlockWriter() {}

  /** Tells readers that the records are there. */
  static void publish(ByteBuffer block) {
    VarHandle.releaseFence();
    block.putInt(LogFormat.USED, block.position());
  }

  /**
   * Stores the checksum of the records. They must never change again, but for the ends of regions.
   */
  static void seal(ByteBuffer block) {
    if (block.position() > LogFormat.RECORD_BYTES) {
      long checksum = Checksum.ofBlock(block, block.position() / LogFormat.RECORD_BYTES - 1);
      VarHandle.releaseFence();
      block.putLong(LogFormat.BLOCK_CHECKSUM, checksum);
    }
  }
}
