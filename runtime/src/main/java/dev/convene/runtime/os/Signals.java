package dev.convene.runtime.os;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.runtime.job.Signal;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * This process's own signal handling. Only the command may use it: the embedded library must leave
 * signals to the program that embeds it.
 *
 * <p>The JVM's own handlers do not tell who has sent a signal. So a native handler writes each
 * signal and its sender to a pipe, and one thread reads that.
 */
public final class Signals {
  /** A caller ignores these to protect its command, as nohup does. */
  private static final List<Signal> STAY_IGNORED = List.of(Signal.HUP, Signal.INT, Signal.TERM);

  /** The kernel and the C library raise these for a fault or a limit of this process. */
  private static final List<Signal> FAULTS =
      List.of(Signal.TRAP, Signal.ABRT, Signal.XCPU, Signal.XFSZ, Signal.SYS);

  /** Sees signals before their handlers do, in the order of their arrival. It must not block. */
  public interface Filter {
    /**
     * Returns whether the signal has been dealt with.
     *
     * @param sender the process that has sent it, or 0 for a process of an outer PID namespace, or
     *     -1 for the kernel
     */
    boolean takes(Signal signal, int sender, boolean ofOtherUser);
  }

  // Guarded by the class.
  private static final Map<Signal, Runnable> HANDLERS = new EnumMap<>(Signal.class);
  private static int pipe = -1;

  private static volatile @Nullable Filter filter;
  private static volatile List<Signal> filtered = List.of();

  private Signals() {}

  /**
   * Calls {@code handler}, on a new thread, for each such signal. SIGHUP, SIGINT and SIGTERM stay
   * ignored if the parent had ignored them.
   */
  public static synchronized void handle(Signal signal, Runnable handler) {
    HANDLERS.put(signal, handler);
    writeToPipe(signal);
  }

  /** A signal that the filter does not take goes to its handler, or has its default action. */
  public static synchronized void filter(Collection<Signal> signals, Filter first) {
    filter = first;
    filtered = List.copyOf(signals);
    signals.forEach(Signals::writeToPipe);
  }

  public static void ignore(Signal signal) {
    Libc.signal(signal.number(), true);
  }

  public static void reset(Signal signal) {
    Libc.signal(signal.number(), false);
  }

  /**
   * Raises the signal with its default action, so that the parent sees it in the wait status. For a
   * stop signal, the call returns after SIGCONT.
   */
  public static void raiseDefault(Signal signal) {
    reset(signal);
    Libc.raise(signal.number());
  }

  /** Sends a signal to this process's group, as the terminal would have. */
  public static void killOwnGroup(Signal signal) {
    Libc.kill(0, signal.number());
  }

  private static void writeToPipe(Signal signal) {
    if (pipe < 0) {
      Descriptors.Ends ends = Descriptors.pipe();
      pipe = ends.write();
      // A flood of signals must not block the thread that they interrupt.
      Descriptors.makeNonBlocking(pipe);
      Threads.PROCESS.start("signals", () -> read(ends.read()));
    }
    if (!STAY_IGNORED.contains(signal) || !Libc.isIgnored(signal.number())) {
      Libc.must("sigaction", Libc.catchSignal(signal.number(), pipe));
    }
  }

  @SuppressWarnings("EnumOrdinal") // The constants are in the order of their numbers.
  private static void read(int descriptor) {
    for (byte[] bytes; (bytes = Libc.read(descriptor, 3 * Integer.BYTES)) != null; ) {
      ByteReader fields = new ByteReader(bytes);
      Signal signal = Signal.values()[fields.i32() - 1];
      int sender = fields.i32();
      Filter first = filtered.contains(signal) ? filter : null;
      if (FAULTS.contains(signal) && (sender < 0 || sender == Libc.getpid())) {
        // After SIGXFSZ the write fails with EFBIG, and its caller reports that.
        if (signal != Signal.XFSZ) {
          raiseDefault(signal);
        }
      } else if (first == null || !first.takes(signal, sender, fields.i32() != Libc.geteuid())) {
        dispatch(signal);
      }
    }
  }

  private static synchronized void dispatch(Signal signal) {
    Runnable handler = HANDLERS.get(signal);
    if (handler != null) {
      Threads.PROCESS.start("signal", handler);
    } else {
      raiseDefault(signal);
      writeToPipe(signal);
    }
  }
}
