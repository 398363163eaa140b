package dev.convene.runtime.os.probe;

import dev.convene.runtime.job.Signal;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ObjIntConsumer;

/** Finds processes by a variable that they were started with, whatever their process group. */
public final class MarkedProcesses {
  private static final int ROUNDS = 200;
  private static final long PAUSE_NANOS = 10_000_000;

  private MarkedProcesses() {}

  /**
   * Kills them until none is left, and returns how many there were. It gives up on those that
   * SIGKILL does not end, which will run no more code. It reads /proc, and may block.
   */
  public static int kill(String name, String value, ObjIntConsumer<Signal> kill) {
    Set<Integer> killed = new HashSet<>();
    for (int round = 0; round < ROUNDS; round++) {
      List<Integer> found =
          ProcFiles.pids().stream()
              .filter(pid -> ProcFiles.variable(pid, name).equals(value))
              .toList();
      if (found.isEmpty()) {
        break;
      }
      found.forEach(pid -> kill.accept(Signal.KILL, pid));
      killed.addAll(found);
      LockSupport.parkNanos(PAUSE_NANOS);
    }
    return killed.size();
  }
}
