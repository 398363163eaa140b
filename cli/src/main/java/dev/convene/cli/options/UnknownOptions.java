package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The error for a flag that is not in the table: what to use instead, or what was meant. */
final class UnknownOptions {
  /** Options of other launchers. Each entry has their names, a colon, and the advice. */
  private static final List<String> KNOWN =
      List.of(
          "add-host add-hostfile: name all hosts with -H or --hostfile",
          "xterm gui: run 'xterm -e PROGRAM' as the program",
          "tv tva tvsu gdb gdb-args gdb-ia gdba idb ddt stop-in-app: use --hold exec or --hold init, or run the debugger as the program",
          "exec-agent: run the agent as the program",
          "gtool gtoolfile: run the tool as the program, with ':' around the ranks that need it",
          "ilp64: give Intel MPI's libmpi_ilp64.so in -genv LD_PRELOAD",
          "slot-list rankmap cpu-bind: use --map-by, --bind-to or --rankfile",
          "gpu-subdevs-per-proc: use --gpus-per-rank, which counts each tile as a GPU",
          "gpus gpus-per-node gres gpu-bind: use --gpus-per-rank",
          "mem-per-cpu mem-per-gpu: --mem gives the memory of each rank",
          "dvm hnp: use 'convene pool start' and --pool",
          "ckpointlib ckpoint-prefix ckpoint-num ckpoint-interval: there is no checkpointing",
          "nproc-per-node nproc_per_node: use -N for the ranks on each host, and --torch-env for torchrun's variables",
          "ntasks-per-node: use -N",
          "ntasks: use -n",
          "cpus-per-task: use --threads or --cpus-per-rank",
          "nodes nnodes nodelist: name the hosts with -H or --hostfile");

  private record Refusal(Subcommand command, String flag, String message) {}

  /** A generated batch file has its mistake on every line, and the search for advice is slow. */
  private static volatile @Nullable Refusal last;

  private UnknownOptions() {}

  /** {@code name} is the flag without its dashes. */
  static JobException error(Subcommand command, String flag, String name) {
    Refusal refusal = last;
    if (refusal == null || refusal.command() != command || !refusal.flag().equals(flag)) {
      refusal = new Refusal(command, flag, message(command, flag, name));
      last = refusal;
    }
    return new JobException(refusal.message());
  }

  private static String message(Subcommand command, String flag, String name) {
    for (String entry : KNOWN) {
      String[] parts = entry.split(": ", 2);
      if (List.of(parts[0].split(" ", -1)).contains(name)) {
        return flag + " is not supported; " + parts[1];
      }
    }
    if (name.matches("\\d+")) {
      return "unknown option "
          + RawText.quoted(flag)
          + "; ranks are given with -n, and the signal of 'convene kill' with --signal";
    }
    List<String> names = command.options().stream().flatMap(each -> each.names.stream()).toList();
    String advice =
        closest(name, names)
            .map(meant -> "did you mean " + Option.named(meant).orElseThrow().dashed(meant) + "?")
            .orElse(command.seeHelp());
    return "unknown option " + RawText.quoted(flag) + "; " + advice;
  }

  /** The closest candidate by edit distance, if one is close. A prefix counts as one edit. */
  private static Optional<String> closest(String word, List<String> candidates) {
    String typed = word.toLowerCase(Locale.ROOT).replace('_', '-');
    ToIntFunction<String> cost =
        candidate ->
            typed.length() > 2 && candidate.startsWith(typed) ? 1 : distance(typed, candidate);
    return candidates.stream()
        .filter(
            candidate ->
                typed.length() < 100 && cost.applyAsInt(candidate) <= (typed.length() + 1) / 3)
        .min(Comparator.comparingInt(cost));
  }

  /** The number of letters to add, drop, change or swap with a neighbour. */
  private static int distance(String a, String b) {
    int[][] edits = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        int best = Math.max(i, j);
        if (i > 0 && j > 0) {
          int change = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
          best = Math.min(change, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
        }
        if (i > 1
            && j > 1
            && a.charAt(i - 1) == b.charAt(j - 2)
            && a.charAt(i - 2) == b.charAt(j - 1)) {
          best = Math.min(best, edits[i - 2][j - 2] + 1);
        }
        edits[i][j] = best;
      }
    }
    return edits[a.length()][b.length()];
  }
}
