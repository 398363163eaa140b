package dev.convene.runtime.core.node;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.core.message.OutputWindow;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Source;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.Streams;
import java.time.Duration;
import java.util.ArrayDeque;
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
 * <p>Invariants: each rank's bytes keep their order, and the held lines take at most {@link
 * #MAX_HELD} together.
 *
 * <p>Caveats: the window can be overdrawn by the held lines and one read, and by {@link #insert}. A
 * process that has left its group may keep a pipe open for ever, so {@link #drain} reads only what
 * the pipes hold.
 */
final class OutputReader {

  /** The limit on all unfinished lines together. Past it, the longest line is sent in pieces. */
  static final int MAX_HELD = 16 << 20;

  private static final Duration PROMPT_DELAY = Duration.ofMillis(100);

  /** C's stdio flushes in multiples of this, wherever in a line it happens to be. */
  private static final int STDIO_BLOCK = 4096;

  /**
   * The most that a pipe holds. Any more after the ranks' end comes from a process that has left
   * its group.
   */
  private static final int PIPE_CAPACITY = 1 << 20;

  private final StreamName stream;
  private final Streams.Unfinished unfinished;
  private final Clock clock;
  private final Consumer<Output> parent;
  private final Map<Integer, Pipe> open = new LinkedHashMap<>();
  private final Deque<Pipe> paused = new ArrayDeque<>();
  private final OutputWindow window = new OutputWindow(MAX_HELD + PIPE_CAPACITY);
  private int held;
  private long lingerAllowance = Long.MAX_VALUE;
  private @Nullable Runnable drained;

  OutputReader(StreamName stream, Streams streams, Clock clock, Consumer<Output> parent) {
    this.stream = stream;
    this.unfinished = streams.unfinished(stream);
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
   * they may overdraw the window by its size. Returns false beyond that.
   */
  boolean insert(int rank, byte[] lines) {
    if (window.uncredited() > 2 * OutputWindow.SIZE) {
      return false;
    }
    emit(new Output(rank, stream, lines));
    return true;
  }

  private void emit(Output output) {
    window.sent(output);
    parent.accept(output);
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
    drained = then;
    if (open.isEmpty()) {
      then.run();
    }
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
    private @Nullable ByteWriter line;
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
      while (read() && drained != null) {}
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
      if (bytes == null || (drained != null && (bytes.length == 0 || drainAllowance <= 0))) {
        close();
        return false;
      }
      accept(bytes);
      return bytes.length > 0;
    }

    private void accept(byte[] bytes) {
      tap.accept(bytes);
      lingerAllowance -= bytes.length;
      drainAllowance -= drained == null ? 0 : bytes.length;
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
      }
      line.bytes(bytes, from, bytes.length);
      held += bytes.length - from;
      looksLikePrompt = bytes.length % STDIO_BLOCK != 0 && (shown || line.size() < STDIO_BLOCK);
      if (held > MAX_HELD) {
        open.values().stream().max(Comparator.comparingInt(Pipe::heldSize)).orElseThrow().flush();
      }
    }

    private int heldSize() {
      return line == null ? 0 : line.size();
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
      int before = heldSize();
      byte[] frame = bytes;
      if (before > 0 || count < bytes.length) {
        frame = new byte[before + count];
        System.arraycopy(bytes, 0, frame, before, count);
      }
      if (line != null) {
        line.view().get(frame, 0, before);
        held -= before;
        line = null;
        prompt.cancel();
      }
      emit(new Output(rank, stream, frame));
    }

    private void close() {
      flush();
      source.close();
      open.remove(rank);
      if (drained != null && open.isEmpty()) {
        drained.run();
      }
    }
  }
}
