package dev.convene.runtime.os;

import dev.convene.runtime.job.Signal;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes the rank that needs the controlling terminal its foreground process group. Each rank has a
 * process group of its own, so Linux stops one that reads the terminal or changes its modes, with
 * SIGTTIN or SIGTTOU. That stop is taken as a request for the terminal.
 */
public final class Terminal {
  /**
   * Polled, since the JVM starts a thread for each SIGCHLD, and {@code fg} sends no signal to a job
   * that runs.
   */
  private static final Duration POLL = Duration.ofMillis(40);

  private static final int P_ALL = Libc.constant("P_ALL");

  /** What the owner of the terminal must act on. */
  public interface Events {
    /** Ctrl-Z reached the rank that holds the terminal, and nobody else. */
    void suspended();

    /** A rank needs the terminal, but Convene is in the background. */
    void unavailable(int rank);
  }

  private final EventLoop loop;
  private final ProcessGroups groups;
  private final int descriptor;
  private final Events events;
  private final int ownGroup = Libc.getpgrp();
  private final Set<ChildProcess> waiting = new LinkedHashSet<>();
  private @Nullable ChildProcess holder;
  private boolean told;

  private Terminal(EventLoop loop, ProcessGroups groups, int descriptor, Events events) {
    this.loop = loop;
    this.groups = groups;
    this.descriptor = descriptor;
    this.events = events;
  }

  static Optional<Terminal> open(EventLoop loop, ProcessGroups groups, Events events) {
    int descriptor = Descriptors.open("/dev/tty", Descriptors.O_RDWR | Descriptors.O_NONBLOCK, 0);
    return descriptor < 0
        ? Optional.empty()
        : Optional.of(new Terminal(loop, groups, descriptor, events));
  }

  /** Starts to watch for ranks that need it. Call it on the loop. */
  public void watch() {
    loop.after(POLL, this::poll);
  }

  public boolean isLentTo(int rank) {
    return holder != null && holder.rank() == rank;
  }

  /** Takes the terminal back, if a rank still has it. */
  public void reclaim() {
    if (isLent()) {
      Libc.tcsetpgrp(descriptor, ownGroup);
    }
    holder = null;
  }

  private void poll() {
    collectStops();
    waiting.removeIf(child -> !child.groupAlive());
    // One rank for each poll, so that each enters its read before the next gets the terminal.
    if (!waiting.isEmpty()) {
      lend(waiting.iterator().next());
    }
    watch();
  }

  private void collectStops() {
    int[] info = new int[2];
    int stops = ProcessGroups.WSTOPPED | ProcessGroups.WNOHANG;
    while (true) {
      boolean starting = groups.isStarting();
      int pid = Libc.waitid(P_ALL, 0, stops | ProcessGroups.WNOWAIT, info);
      Optional<ChildProcess> child = groups.find(pid);
      // A rank can stop before its worker thread has told of it. Its stop is left for a later poll.
      if (pid <= 0 || (child.isEmpty() && starting)) {
        return;
      }
      Libc.waitid(ProcessGroups.P_PID, pid, stops, info);
      int signal = info[1];
      if (signal == Signal.TTIN.number() || signal == Signal.TTOU.number()) {
        child.ifPresent(waiting::add);
      } else if (signal == Signal.TSTP.number() && child.isPresent() && child.get() == holder) {
        events.suspended();
      }
    }
  }

  private void lend(ChildProcess child) {
    if (isLent() || Libc.tcgetpgrp(descriptor) == ownGroup) {
      Libc.tcsetpgrp(descriptor, child.pid());
      holder = child;
      waiting.remove(child);
      told = false;
      child.signal(Signal.CONT);
    } else if (!told) {
      told = true;
      events.unavailable(child.rank());
    }
  }

  private boolean isLent() {
    return holder != null && Libc.tcgetpgrp(descriptor) == holder.pid();
  }
}
