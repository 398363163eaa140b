package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.inspect.CrashRecord;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds out on this host what lies behind a rank's exit: a crash and its stack, the out-of-memory
 * killer, or a source file that does not compile. The answer becomes the explanation of the job's
 * result.
 */
final class ExitCauses {
  /** Reading the line tables of a large program takes seconds, and its file system may hang. */
  private static final Duration LIMIT = Duration.ofSeconds(20);

  private static final int SHELL_SIGNALS = 128;

  private final Platform platform;
  private final OomKills oomKills;
  private final long killsAtStart;
  private final @Nullable Backtraces backtraces;
  private final @Nullable JvmRanks jvmRanks;

  /** A worker calls this, before the job's first rank starts. */
  ExitCauses(
      Platform platform,
      OomKills oomKills,
      @Nullable Backtraces backtraces,
      @Nullable JvmRanks jvmRanks) {
    this.jvmRanks = jvmRanks;
    this.platform = platform;
    this.oomKills = oomKills;
    this.backtraces = backtraces;
    killsAtStart = oomKills.count();
  }

  /** Answers exactly once, and at once if there is nothing to look up. */
  void explain(int rank, int pid, Exit exit, Consumer<List<String>> answer) {
    if (backtraces == null
        && signalOf(exit) != Signal.KILL.number()
        && !mayNotCompile(rank, exit)) {
      answer.accept(
          isCrash(exit)
              ? List.of(shellsCode(exit) + "to see where it crashed, run it with --backtrace")
              : List.of());
      return;
    }
    Search search = new Search(answer);
    var _ =
        platform
            .workers()
            .run(
                () -> lookUp(rank, pid, exit, lines -> search.soFar = lines),
                search::end,
                cause -> search.end(List.of(cause.failure().message())));
  }

  private List<String> lookUp(int rank, int pid, Exit exit, Consumer<List<String>> soFar) {
    if (mayNotCompile(rank, exit)) {
      List<String> errors = requireNonNull(jvmRanks).sourceErrors(rank);
      if (!errors.isEmpty() || backtraces == null) {
        return errors;
      }
    }
    if (backtraces == null || signalOf(exit) == Signal.KILL.number()) {
      return explainKill(exit);
    }
    List<String> stack = backtraces.describe(rank, pid, exit, soFar);
    return stack.isEmpty() && isCrash(exit)
        ? List.of(
            shellsCode(exit)
                + "--backtrace has no stack of it: the program may be static or setuid, have lost"
                + " LD_PRELOAD, or have blocked or ignored the signal")
        : stack;
  }

  private boolean mayNotCompile(int rank, Exit exit) {
    return jvmRanks != null && exit.status() == 1 && jvmRanks.runsSource(rank);
  }

  private List<String> explainKill(Exit exit) {
    long kills = killsAtStart < 0 ? 0 : oomKills.count() - killsAtStart;
    if (kills > 0) {
      return List.of(
          "it ran out of memory: during the job, the kernel's out-of-memory killer ended "
              + (kills == 1 ? "1 process" : kills + " processes")
              + " of its cgroup"
              + oomKills.limit().map(limit -> ", whose limit is " + limit).orElse(""));
    }
    return List.of(
        shellsCode(exit) + "if nobody sent that, look for the out-of-memory killer in dmesg");
  }

  /** A wrapper script exits with 128 plus the signal that has killed its program. */
  private static int signalOf(Exit exit) {
    return exit.status() - SHELL_SIGNALS;
  }

  private static boolean isCrash(Exit exit) {
    return signalOf(exit) > 0 && CrashRecord.crashSignal(signalOf(exit)).isPresent();
  }

  private static String shellsCode(Exit exit) {
    Signal signal = CrashRecord.crashSignal(signalOf(exit)).orElse(Signal.KILL);
    return exit.signal() != 0 ? "" : "a shell gives that code for " + signal + "; ";
  }

  /** A worker's search, which ends with its answer or else at the limit. */
  private final class Search {
    private final Consumer<List<String>> answer;
    private final Clock.Timer limit;
    private boolean ended;

    /** The worker sets this before the slow part of its task. */
    volatile List<String> soFar = List.of();

    Search(Consumer<List<String>> answer) {
      this.answer = answer;
      limit = platform.clock().after(LIMIT, this::giveUp);
    }

    void end(List<String> lines) {
      if (!ended) {
        ended = true;
        limit.cancel();
        answer.accept(lines);
      }
    }

    private void giveUp() {
      String late =
          "stopped looking for the cause and its source lines after " + Times.format(LIMIT);
      end(Stream.concat(soFar.stream(), Stream.of(late)).toList());
    }
  }
}
