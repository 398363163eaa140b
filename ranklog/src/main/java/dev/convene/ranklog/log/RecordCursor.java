package dev.convene.ranklog.log;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Iterates over the records of one thread, or over a log's definitions. It holds one block in
 * memory and keeps no file open, however long the log is.
 */
public final class RecordCursor {
  private final LogFile log;
  private final int thread;
  private final ByteBuffer block = LogBytes.buffer(LogFormat.BLOCK_BYTES);
  private int nextBlock;
  private int at;
  private int used;
  private RecordKind kind = RecordKind.NONE;

  RecordCursor(LogFile log, int thread, int firstBlock) {
    this.log = log;
    this.thread = thread;
    nextBlock = firstBlock;
  }

  /**
   * Moves to the next record. Returns false at the end.
   *
   * @throws DamagedLogException if its block is damaged, or the record is of an unknown kind
   */
  public boolean advance() throws IOException {
    at += LogFormat.RECORD_BYTES;
    while (at >= used || (kind = readKind()) == RecordKind.NONE) {
      if (nextBlock == log.blocks().count(thread)) {
        return false;
      }
      used = log.blocks().read(thread, nextBlock++, block);
      at = LogFormat.RECORD_BYTES;
    }
    return true;
  }

  public RecordKind kind() {
    return kind;
  }

  /**
   * Whether the record is a part: one more operation of the call before it, such as a receive that
   * an MPI_Waitall completed. A part has no times.
   */
  public boolean isPart() {
    return block.get(at + LogFormat.PART) != 0;
  }

  public long start() {
    return block.getLong(at + LogFormat.START);
  }

  /** The ticks when the call returned, or 0 if it never did. */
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

  /** The ticks that passed between the calls of a POLLS record. */
  public long idle() {
    return kind() == RecordKind.POLLS ? block.getLong(at + LogFormat.BYTES) : 0;
  }

  /** The peer's rank in the communicator or in its remote group, or negative if there is none. */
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

  /** The call's index in {@link LogFile#names}. */
  public int name() {
    return log.sites().name(block.getChar(at + LogFormat.NAME));
  }

  /** Where the program made the call, or null if that is not recorded. */
  public @Nullable CallSite site() {
    return log.sites().site(block.getChar(at + LogFormat.NAME));
  }

  byte[] label() {
    byte[] text = new byte[LogFormat.LABEL_BYTES];
    block.get(at, text);
    return text;
  }

  private RecordKind readKind() throws DamagedLogException {
    byte code = block.get(at + LogFormat.KIND);
    RecordKind known = RecordKind.of(code);
    if (known == null) {
      throw log.damaged("a record has the unknown kind " + Byte.toUnsignedInt(code));
    }
    return known;
  }
}
