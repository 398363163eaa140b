package dev.convene.ranklog.log;

import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.function.IntUnaryOperator;

/**
 * Writes one thread's calls to a log. A call is {@link #enter}, then any of {@link #describe},
 * {@link #setBytes} and {@link #addPart}, then {@link #leave}. The record is in the file from
 * {@code enter} on, so the log of a killed rank shows the call that it was in.
 */
public final class ThreadWriter {
  private final LogWriter log;
  private final int thread;
  private final ByteBuffer overflow;
  private Thread owner = Thread.currentThread();
  private ByteBuffer block = ByteBuffer.allocate(0);
  private boolean full;

  /** The buffer that holds the current call's record, at offset {@link #at}. */
  private ByteBuffer current;

  private int at;
  private boolean overflowed;
  private boolean inCall;

  /** Whether the previous call was a failed poll, with no region start or end since. */
  private boolean polling;

  ThreadWriter(LogWriter log, int thread, ByteBuffer overflow) {
    this.log = log;
    this.thread = thread;
    this.overflow = overflow;
    current = overflow;
  }

  public void enter(int name) {
    overflowed = !hasRoom();
    current = overflowed ? overflow : block;
    at = overflowed ? 0 : nextRecord();
    current.put(at + LogFormat.KIND, RecordKind.NONE.code).putLong(at + LogFormat.END, 0);
    current.putLong(at + LogFormat.START, log.ticks());
    write(current, at, name, RecordKind.CALL, 0, -1, 0, 0);
    if (!overflowed) {
      BlockWriter.publish(block);
    }
    inCall = true;
  }

  /** Sets what the current call does. It may be called again when more is known. */
  public void describe(RecordKind kind, int comm, int peer, int tag) {
    current
        .putInt(at + LogFormat.COMM, comm)
        .putInt(at + LogFormat.PEER, peer)
        .putInt(at + LogFormat.TAG, tag);
    setKind(kind);
  }

  public void setKind(RecordKind kind) {
    VarHandle.storeStoreFence();
    current.put(at + LogFormat.KIND, kind.code);
  }

  public void setBytes(long bytes) {
    current.putLong(at + LogFormat.BYTES, bytes);
  }

  /** Adds a part record to the current call. Its bytes count for the call {@code name}. */
  public void addPart(int name, RecordKind kind, int comm, int peer, int tag, long bytes) {
    if (hasRoom()) {
      int part = nextRecord();
      write(block.put(part + LogFormat.PART, (byte) 1), part, name, kind, comm, peer, tag, bytes);
      BlockWriter.publish(block);
    } else {
      log.addToTotals(name, 0, 0, bytes);
    }
  }

  public void leave() {
    leave(Long.MAX_VALUE, IntUnaryOperator.identity());
  }

  /**
   * Ends the call, and records its site if it took at least {@code minTicks}.
   *
   * @param siteOf gives the result of {@link LogWriter#site} for the call's name
   */
  public void leave(long minTicks, IntUnaryOperator siteOf) {
    inCall = false;
    long end = log.ticks();
    current.putLong(at + LogFormat.END, end);
    if (overflowed) {
      long start = current.getLong(LogFormat.START);
      log.addToTotals(
          current.getChar(LogFormat.NAME), 1, end - start, current.getLong(LogFormat.BYTES));
    } else {
      boolean failedPoll = current.get(at + LogFormat.KIND) == RecordKind.POLL.code;
      if (failedPoll && polling) {
        mergePoll(end);
      } else if (!failedPoll && end - current.getLong(at + LogFormat.START) >= minTicks) {
        current.putChar(
            at + LogFormat.NAME, (char) siteOf.applyAsInt(current.getChar(at + LogFormat.NAME)));
      }
      polling = failedPoll;
      if (!isWritingTo(current)) {
        BlockWriter.seal(current);
      }
    }
  }

  /** Stores the checksum of the records so far. No call may be in progress. */
  public void seal() {
    polling = false;
    BlockWriter.seal(block);
  }

  /** Begins a region. Running the result ends it. */
  public Runnable beginRegion(int name) {
    if (!hasRoom()) {
      long start = log.ticks();
      return () -> log.addToTotals(name, 1, log.ticks() - start, 0);
    }
    ByteBuffer regionBlock = block;
    int record = nextRecord();
    write(
        regionBlock
            .putLong(record + LogFormat.START, log.ticks())
            .putLong(record + LogFormat.END, 0),
        record,
        name,
        RecordKind.REGION,
        0,
        -1,
        0,
        0);
    BlockWriter.publish(block);
    polling = false;
    return () -> {
      regionBlock.putLong(record + LogFormat.END, log.ticks());
      polling = false;
    };
  }

  /** Gives this writer to the calling thread if its owner has ended, and says whether it did. */
  boolean tryReuse() {
    boolean free = !owner.isAlive();
    owner = free ? Thread.currentThread() : owner;
    return free;
  }

  /** Merges a failed poll into the record before it, because a polling loop would fill any log. */
  private void mergePoll(long end) {
    int run = at - LogFormat.RECORD_BYTES;
    RecordKind kind = RecordKind.of(block.get(run + LogFormat.KIND));
    if ((kind != RecordKind.POLL && kind != RecordKind.POLLS)
        || !isWritingTo(current)
        || block.position() != at + LogFormat.RECORD_BYTES
        || block.getChar(run + LogFormat.NAME) != block.getChar(at + LogFormat.NAME)
        || block.getInt(run + LogFormat.COMM) != block.getInt(at + LogFormat.COMM)
        || end - block.getLong(run + LogFormat.START) > LogFormat.MAX_POLLS_TICKS) {
      return;
    }
    long idle = block.getLong(at + LogFormat.START) - block.getLong(run + LogFormat.END);
    block.put(at + LogFormat.KIND, RecordKind.NONE.code).position(at);
    block.putInt(
        run + LogFormat.TAG, kind == RecordKind.POLL ? 2 : block.getInt(run + LogFormat.TAG) + 1);
    if (block.getInt(run + LogFormat.PEER) != block.getInt(at + LogFormat.PEER)) {
      block.putInt(run + LogFormat.PEER, -1);
    }
    VarHandle.storeStoreFence();
    block.put(run + LogFormat.KIND, RecordKind.POLLS.code).putLong(run + LogFormat.END, end);
    block.putLong(run + LogFormat.BYTES, block.getLong(run + LogFormat.BYTES) + idle);
  }

  @SuppressWarnings("ReferenceEquality") // Buffers with the same bytes left are equal.
  private boolean isWritingTo(ByteBuffer buffer) {
    return buffer == block && !full;
  }

  private boolean hasRoom() {
    if (!block.hasRemaining() && !full) {
      // The record of a call in progress still changes, so leave() seals its block.
      if (!inCall || !isWritingTo(current)) {
        BlockWriter.seal(block);
      }
      ByteBuffer next = log.blockFor(thread);
      full = next == null;
      block = next == null ? block : next;
    }
    return !full;
  }

  private int nextRecord() {
    int record = block.position();
    block.position(record + LogFormat.RECORD_BYTES);
    return record;
  }

  private static void write(
      ByteBuffer to, int at, int name, RecordKind kind, int comm, int peer, int tag, long bytes) {
    to.putLong(at + LogFormat.BYTES, bytes)
        .putInt(at + LogFormat.PEER, peer)
        .putInt(at + LogFormat.TAG, tag);
    to.putInt(at + LogFormat.COMM, comm).putChar(at + LogFormat.NAME, (char) name);
    VarHandle.storeStoreFence();
    to.put(at + LogFormat.KIND, kind.code);
  }
}
