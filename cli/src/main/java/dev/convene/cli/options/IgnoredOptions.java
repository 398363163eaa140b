package dev.convene.cli.options;

import dev.convene.runtime.job.JobException;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The options of other launchers that Convene ignores with a warning. They print something, or tune
 * a part that Convene does not have, so the job computes the same without them. An option whose
 * loss would spoil the job is refused, by {@link UnknownOptions}.
 */
final class IgnoredOptions {
  /**
   * Each entry has names, a colon, and the reason. As in {@link Option}, {@code !} marks a name
   * that only Hydra has. A name that ends in {@code =} takes a value.
   */
  static final List<String> TABLE =
      List.of(
          "d debug-devel debug-daemons debug-daemons-file leave-session-attached show-progress: --verbose says what Convene does",
          "debug debugger= output-proctable: --verbose says what Convene does, and --hold waits for a debugger",
          "display-topo: --report-bindings shows the CPUs of each rank",
          "!print-all-exitcodes: --json gives every rank's exit",
          "report-pid=: a shell has Convene's pid in $!",
          "report-uri= report-events=: --allow-tools lets PMIx tools connect",
          "launch-agent= pmix-prefix= app-pmix-prefix= no-app-prefix: --remote-convene names the program that serves other hosts",
          "tmpdir=: set TMPDIR",
          "spawn-timeout=: --start-timeout limits the start of each host",
          "continuous: a single rank is never restarted; see --max-restarts and --keep-going",
          "memory-alloc-kinds=: for Open MPI, use --mca mpi_memory_alloc_kinds",
          "!membind=: use --mem-bind",
          "!enable-x: use --ssh-args -X",
          "!rmk=: Convene finds the allocation by itself",
          "!localhost= !v6: --iface chooses the addresses of Convene's links",
          "!aps !mps !check !check-mpi !check_mpi !trace-pt2pt !trace-collectives !trace-imbalance:"
              + " Convene does not load Intel's tools; --trace DIR records MPI calls",
          "ompi-server= !nameserver=: Convene serves the published names itself",
          "cf= cartofile= personality= hetero-nodes no-aggregate-help gpu-support= novm max-vm-size= do-not-resolve fwd-mpirun-port"
              + " enable-instant-on-support use-regexp index-argv-by-rank report-child-jobs-separately"
              + " p parseable parsable soft= arch= file= !demux= !topolib= !order-nodes= !profile"
              + " !output-from= !hybrid-hosts !disable-hostname-propagation !enable-hostname-propagation"
              + " !silent-abort !prefork !pmi-connect= !pmi-aggregate !pmi-noaggregate !use-app-topology=:"
              + " Convene has nothing like it");

  private record Entry(boolean hydraOnly, boolean valued, String reason) {}

  /** The entries that have been found, since a batch may have the same flag on every line. */
  private static final Map<String, Entry> FOUND = new ConcurrentHashMap<>();

  private IgnoredOptions() {}

  /**
   * Takes such an option's value from the front of the words. It returns null for any other flag.
   *
   * @param name the flag without its dashes
   * @param joined whether the flag had its value after {@code =}
   */
  static @Nullable Setting take(String flag, String name, boolean joined, Deque<String> words)
      throws JobException {
    Entry entry = FOUND.computeIfAbsent(name, IgnoredOptions::find);
    if (entry == null) {
      return null;
    } else if (entry.valued() && !joined && words.poll() == null) {
      throw new JobException(flag + " needs a value");
    }
    return new Setting(Option.IGNORED, flag, List.of(entry.reason()), entry.hydraOnly());
  }

  private static @Nullable Entry find(String name) {
    for (String row : TABLE) {
      String[] parts = row.split(": ", 2);
      for (String marked : parts[0].split(" ", -1)) {
        if (marked.replace("!", "").replace("=", "").equals(name)) {
          return new Entry(marked.startsWith("!"), marked.endsWith("="), parts[1]);
        }
      }
    }
    return null;
  }
}
