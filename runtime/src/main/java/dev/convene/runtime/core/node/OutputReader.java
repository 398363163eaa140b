package dev.convene.runtime.core.node;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.OutputWindow;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.core.platform.Source;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.Streams;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads one output stream of a job's ranks on this host, and sends it on, cut at the ends of lines.
 *
 * <p>A pipe is read only while the {@link OutputWindow} is open. Otherwise the pipe is paused until
 * credit comes back, so a slow reader slows the ranks and costs no memory. The end of a read that
 * is not a whole line is held until the line is complete, or looks like a prompt, or the pipe
 * closes.
 *
 * <p>Invariants: each rank's bytes keep their order. The held lines take at most {@link #MAX_HELD}
 * together, and what the memory budget allows. A long line goes out in consecutive pieces, under
 * the window, and the Head joins them.
 *
 * <p>Caveat: a process that has left its group may keep a pipe open for ever, so {@link #drain}
 * reads only what the pipes hold.
 */
final class OutputReader {

  /** The limit on all unfinished lines together. Past it, the longest line is sent in pieces. */
  static final int MAX_HELD = 16 << 20;

  private static final int PIECE = 64 << 10;

  private static final Duration PROMPT_DELAY = Duration.ofMillis(100);

  /** C's stdio flushes in multiples of this, wherever in a line it happens to be. */
  private static final int STDIO_BLOCK = 4096;

  /**
   * The most that a pipe holds. Any more after the ranks' end comes from a process that has left
   * its group.
   */
  private static final int PIPE_CAPACITY = 1 << 20;

  /** Output that waits for credit, and the memory that is counted for it. */
  private record Unsent(Message.Wrote wrote, int counted) {}

  private final int job;
  private final StreamName stream;
  private final Streams.Unfinished unfinished;
  private final MemoryBudget.Account memory;
  private final Clock clock;
  private final Consumer<Message.Report> parent;
  private final Deque<Unsent> unsent = new ArrayDeque<>();
  private final Map<Integer, Pipe> open = new LinkedHashMap<>();
  private final Deque<Pipe> paused = new ArrayDeque<>();
  private final OutputWindow window = new OutputWindow();
  private long unsentBytes;
  private long bytesRead;
  private int held;
  private long lingerAllowance = Long.MAX_VALUE;
  private boolean draining;
  private @Nullable Runnable drained;

  OutputReader(
      Message.Launch launch,
      StreamName stream,
      MemoryBudget.Account memory,
      Clock clock,
      Consumer<Message.Report> parent) {
    job = launch.job();
    this.stream = stream;
    unfinished = launch.spec().streams().unfinished(stream);
    this.memory = memory;
    this.clock = clock;
    this.parent = parent;
  }

  /** Starts to read a rank's pipe. {@code tap} sees all that is read. */
  void add(int rank, Source source, Consumer<byte[]> tap) {
    Pipe pipe = new Pipe(rank, source, tap);
    open.put(rank, pipe);
    source.watch(pipe::ready);
  }

  void credit(int bytes) {
    window.credit(bytes);
    flow();
    checkDrained();
    // The pipes resume in turn, so that a rank that floods cannot starve the others.
    for (int waiting = paused.size(); waiting > 0 && window.isOpen(); waiting--) {
      paused.remove().resume();
    }
  }

  /**
   * Reads what a rank left in its pipe, as far as the window allows, so that its output goes before
   * its exit.
   */
  void catchUp(int rank) {
    Pipe pipe = open.get(rank);
    while (pipe != null && !pipe.isPaused && pipe.read()) {}
  }

  /**
   * Sends lines that a rank has logged through its server. The rank cannot be paused for these, so
   * a window's worth may wait for credit. Returns false beyond that.
   */
  boolean insert(int rank, byte[] lines) {
    if (unsentBytes > OutputWindow.SIZE || !memory.tryTake(lines.length)) {
      return false;
    }
    for (int from = 0, to; from < lines.length; from = to) {
      to = Math.min(lines.length, from + PIECE);
      emit(rank, Arrays.copyOfRange(lines, from, to), to < lines.length, to - from);
    }
    return true;
  }

  private void emit(int rank, byte[] bytes, boolean continued, int counted) {
    Output output = new Output(rank, stream, bytes);
    unsent.add(new Unsent(new Message.Wrote(job, output, continued), counted));
    unsentBytes += OutputWindow.weight(output);
    flow();
  }

  private void flow() {
    while (window.isOpen() && !unsent.isEmpty()) {
      Unsent next = unsent.remove();
      memory.give(next.counted());
      unsentBytes -= OutputWindow.weight(next.wrote().output());
      window.sent(next.wrote().output());
      parent.accept(next.wrote());
    }
  }

  private void checkDrained() {
    Runnable then = drained;
    if (then != null && open.isEmpty() && unsent.isEmpty()) {
      drained = null;
      then.run();
    }
  }

  long bytesRead() {
    return bytesRead;
  }

  void ranksEnded() {
    lingerAllowance = MAX_HELD;
  }

  /** Whether the processes that the ranks left behind may only be waiting for a slow reader. */
  boolean isHeldBack() {
    return !paused.isEmpty() && lingerAllowance > 0;
  }

  /**
   * Sends what the pipes hold, without waiting for writers that have left their group, and closes
   * them.
   */
  void drain(Runnable then) {
    draining = true;
    drained = then;
    checkDrained();
    for (Pipe pipe : List.copyOf(open.values())) {
      if (!pipe.isPaused) {
        pipe.ready();
      }
    }
  }

  private final class Pipe {
    private final int rank;
    private final Source source;
    private final Consumer<byte[]> tap;

    // The held line: its full pieces, its rest, and the size of both.
    private final List<byte[]> pieces = new ArrayList<>();
    private @Nullable ByteWriter line;
    private int heldSize;

    private Clock.Timer prompt = Clock.Timer.NONE;
    private boolean isPaused;
    private int drainAllowance = PIPE_CAPACITY;

    /** Whether the start of the current line has gone out, so that holding the rest is no use. */
    private boolean shown;

    private boolean looksLikePrompt;

    Pipe(int rank, Source source, Consumer<byte[]> tap) {
      this.rank = rank;
      this.source = source;
      this.tap = tap;
    }

    void resume() {
      isPaused = false;
      source.watch(this::ready);
      ready();
    }

    void ready() {
      while (read() && draining) {}
    }

    /** Returns whether there may be more. */
    private boolean read() {
      if (!window.isOpen()) {
        source.pause();
        isPaused = true;
        paused.add(this);
        return false;
      }
      byte[] bytes = source.read();
      if (bytes == null || (draining && (bytes.length == 0 || drainAllowance <= 0))) {
        close();
        return false;
      }
      accept(bytes);
      return bytes.length > 0;
    }

    private void accept(byte[] bytes) {
      tap.accept(bytes);
      bytesRead += bytes.length;
      lingerAllowance -= bytes.length;
      drainAllowance -= draining ? bytes.length : 0;
      int cut = bytes.length;
      while (unfinished != Streams.Unfinished.PASS && cut > 0 && bytes[cut - 1] != '\n') {
        cut--;
      }
      if (cut > 0) {
        send(bytes, cut);
        shown = false;
      }
      if (cut < bytes.length) {
        hold(bytes, cut);
      }
    }

    private void hold(byte[] bytes, int from) {
      if (line == null) {
        line = new ByteWriter();
        if (unfinished == Streams.Unfinished.SHOW) {
          prompt = clock.after(shown ? Duration.ZERO : PROMPT_DELAY, this::showPrompt);
        }
      } else if (line.size() >= PIECE) {
        pieces.add(line.toArray());
        line.clear();
      }
      int count = bytes.length - from;
      line.bytes(bytes, from, bytes.length);
      heldSize += count;
      held += count;
      looksLikePrompt = bytes.length % STDIO_BLOCK != 0 && (shown || heldSize < STDIO_BLOCK);
      boolean isShort = !memory.tryTake(count);
      if (isShort) {
        memory.take(count);
      }
      if (isShort || held > MAX_HELD) {
        Collections.max(open.values(), Comparator.comparingInt(pipe -> pipe.heldSize)).flush();
      }
    }

    private void showPrompt() {
      if (looksLikePrompt && !isPaused && window.isOpen()) {
        flush();
      } else {
        prompt = clock.after(PROMPT_DELAY, this::showPrompt);
      }
    }

    private void flush() {
      if (line != null) {
        send(new byte[0], 0);
        shown = true;
      }
    }

    /** Sends the held line, followed by the first {@code count} of these bytes. */
    private void send(byte[] bytes, int count) {
      for (byte[] piece : pieces) {
        emit(rank, piece, true, piece.length);
      }
      pieces.clear();
      int before = line == null ? 0 : line.size();
      byte[] frame = bytes;
      if (before > 0 || count < bytes.length) {
        frame = new byte[before + count];
        System.arraycopy(bytes, 0, frame, before, count);
      }
      if (line != null) {
        line.view().get(frame, 0, before);
        held -= heldSize;
        heldSize = 0;
        line = null;
        prompt.cancel();
      }
      emit(rank, frame, false, before);
    }

    private void close() {
      flush();
      source.close();
      open.remove(rank);
      checkDrained();
    }
  }
}
