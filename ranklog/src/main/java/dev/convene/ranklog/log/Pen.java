package dev.convene.ranklog.log;

import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;

/** Writes one thread's calls. Each is in the file from its start, so that a kill leaves it open. */
public final class Pen {
  private final LogWriter log;
  private final int number;
  private final ByteBuffer overflow;
  private Thread owner = Thread.currentThread();
  private ByteBuffer block = ByteBuffer.allocate(0);
  private boolean full;

  /** Where the current call is. */
  private ByteBuffer place;

  private int at;
  private boolean overflowed;

  /** Whether a fruitless test is the last thing that happened. */
  private boolean polling;

  Pen(LogWriter log, int number, ByteBuffer overflow) {
    this.log = log;
    this.number = number;
    this.overflow = overflow;
    place = overflow;
  }

  public void enter(int name) {
    overflowed = !hasRoom();
    place = overflowed ? overflow : block;
    at = overflowed ? 0 : claim();
    place.put(at + Layout.KIND, Kind.NONE.code).putLong(at + Layout.END, 0);
    place.putLong(at + Layout.START, log.ticks());
    write(place, at, name, Kind.CALL, 0, -1, 0, 0);
  }

  /** Says what the current call does. This may be said again, when more is known. */
  public void about(Kind kind, int comm, int peer, int tag) {
    place
        .putInt(at + Layout.COMM, comm)
        .putInt(at + Layout.PEER, peer)
        .putInt(at + Layout.TAG, tag);
    is(kind);
  }

  public void is(Kind kind) {
    VarHandle.storeStoreFence();
    place.put(at + Layout.KIND, kind.code);
  }

  public void moved(long bytes) {
    place.putLong(at + Layout.BYTES, bytes);
  }

  /** Adds one more thing that the current call did, whose bytes count for the call {@code name}. */
  public void part(int name, Kind kind, int comm, int peer, int tag, long bytes) {
    if (hasRoom()) {
      int part = claim();
      write(block.put(part + Layout.PART, (byte) 1), part, name, kind, comm, peer, tag, bytes);
    } else {
      log.addToTotals(name, 0, 0, bytes);
    }
  }

  public void leave() {
    long end = log.ticks();
    place.putLong(at + Layout.END, end);
    if (overflowed) {
      long start = place.getLong(Layout.START);
      log.addToTotals(place.getChar(Layout.NAME), 1, end - start, place.getLong(Layout.BYTES));
    } else {
      boolean fruitless = place.get(at + Layout.KIND) == Kind.POLL.code;
      if (fruitless && polling) {
        fold(end);
      }
      polling = fruitless;
    }
  }

  /** Begins a region, and gives what ends it. */
  public Runnable region(int name) {
    if (!hasRoom()) {
      long start = log.ticks();
      return () -> log.addToTotals(name, 1, log.ticks() - start, 0);
    }
    ByteBuffer home = block;
    int record = claim();
    write(home.putLong(record + Layout.START, log.ticks()), record, name, Kind.REGION, 0, -1, 0, 0);
    polling = false;
    return () -> {
      home.putLong(record + Layout.END, log.ticks());
      polling = false;
    };
  }

  /** Passes to the calling thread, if its own has ended. */
  boolean adopt() {
    boolean free = !owner.isAlive();
    owner = free ? Thread.currentThread() : owner;
    return free;
  }

  /**
   * Makes a fruitless test one with those just before it, since a loop of them would fill any log.
   */
  private void fold(long end) {
    int run = at - Layout.RECORD_BYTES;
    Kind kind = Kind.of(block.get(run + Layout.KIND));
    if ((kind != Kind.POLL && kind != Kind.POLLS)
        || block.position() != at + Layout.RECORD_BYTES
        || block.getChar(run + Layout.NAME) != block.getChar(at + Layout.NAME)
        || block.getInt(run + Layout.COMM) != block.getInt(at + Layout.COMM)
        || end - block.getLong(run + Layout.START) > Layout.LONGEST_POLLS) {
      return;
    }
    long idle = block.getLong(at + Layout.START) - block.getLong(run + Layout.END);
    block.put(at + Layout.KIND, Kind.NONE.code).position(at);
    block.putInt(run + Layout.TAG, kind == Kind.POLL ? 2 : block.getInt(run + Layout.TAG) + 1);
    if (block.getInt(run + Layout.PEER) != block.getInt(at + Layout.PEER)) {
      block.putInt(run + Layout.PEER, -1);
    }
    VarHandle.storeStoreFence();
    block.put(run + Layout.KIND, Kind.POLLS.code).putLong(run + Layout.END, end);
    block.putLong(run + Layout.BYTES, block.getLong(run + Layout.BYTES) + idle);
  }

  private boolean hasRoom() {
    if (!block.hasRemaining() && !full) {
      ByteBuffer next = log.blockFor(number);
      full = next == null;
      block = next == null ? block : next;
    }
    return !full;
  }

  private int claim() {
    int record = block.position();
    block.position(record + Layout.RECORD_BYTES);
    return record;
  }

  private static void write(
      ByteBuffer to, int at, int name, Kind kind, int comm, int peer, int tag, long bytes) {
    to.putLong(at + Layout.BYTES, bytes)
        .putInt(at + Layout.PEER, peer)
        .putInt(at + Layout.TAG, tag);
    to.putInt(at + Layout.COMM, comm).putChar(at + Layout.NAME, (char) name);
    VarHandle.storeStoreFence();
    to.put(at + Layout.KIND, kind.code);
  }
}
