package dev.convene.ranklog.log;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Walks through records. It holds one block in memory and no file open, however long the log. */
public final class RecordCursor {
  /** Fills a buffer from a place in the log, with zeros past its end. */
  interface Source {
    void read(long position, byte[] into) throws IOException;
  }

  private final Source source;
  private final long[] blocks;
  private final ByteBuffer block;
  private int nextBlock;
  private int at;
  private RecordKind kind = RecordKind.NONE;

  /** Each block's first record is its heading, and is left out. */
  RecordCursor(Source source, long[] blocks) {
    this.source = source;
    this.blocks = blocks;
    block = ByteBuffer.allocate(LogFormat.BLOCK_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    at = LogFormat.BLOCK_BYTES;
  }

  /** Goes to the next record, and says whether there is one. */
  public boolean advance() throws IOException {
    at += LogFormat.RECORD_BYTES;
    while (at >= LogFormat.BLOCK_BYTES
        || (kind = RecordKind.of(block.get(at + LogFormat.KIND))) == RecordKind.NONE) {
      if (nextBlock == blocks.length) {
        return false;
      }
      source.read(blocks[nextBlock++], block.array());
      at = LogFormat.RECORD_BYTES;
    }
    return true;
  }

  public RecordKind kind() {
    return kind;
  }

  /** Whether it tells of one more thing that the call before it did. Such a record has no times. */
  public boolean isPart() {
    return block.get(at + LogFormat.PART) != 0;
  }

  public long start() {
    return block.getLong(at + LogFormat.START);
  }

  /** 0 if the call never returned. */
  public long end() {
    return block.getLong(at + LogFormat.END);
  }

  public long bytes() {
    return kind() == RecordKind.POLLS ? 0 : block.getLong(at + LogFormat.BYTES);
  }

  /** How many calls the record stands for. */
  public int count() {
    return kind() == RecordKind.POLLS ? Math.max(1, tag()) : 1;
  }

  /** The ticks that passed between those calls. */
  public long idle() {
    return kind() == RecordKind.POLLS ? block.getLong(at + LogFormat.BYTES) : 0;
  }

  /** A rank of the communicator, or of its remote side; negative if there is none. */
  public int peer() {
    return block.getInt(at + LogFormat.PEER);
  }

  public int tag() {
    return block.getInt(at + LogFormat.TAG);
  }

  /** The rank's own number for the communicator, or 0. */
  public int comm() {
    return block.getInt(at + LogFormat.COMM);
  }

  /** An index of the log's names. */
  public int name() {
    return block.getChar(at + LogFormat.NAME);
  }

  byte[] label() {
    byte[] text = new byte[LogFormat.LABEL_BYTES];
    block.get(at, text);
    return text;
  }
}
