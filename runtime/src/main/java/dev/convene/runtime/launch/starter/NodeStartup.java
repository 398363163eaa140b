package dev.convene.runtime.launch.starter;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Gets Nodes running on some hosts with one command, which it tries again if the starter says that
 * it may help.
 */
final class NodeStartup {

  private static final Duration RETRY = Duration.ofSeconds(1);

  /** srun may tell of a task's end before it has passed on the task's own words. */
  private static final Duration LAST_WORDS = Duration.ofSeconds(1);

  /** What becomes of it. */
  interface Outcome {
    /** Every Node listens. */
    void announced(Map<Integer, NodeAddress> nodeAddresses);

    void failed(String reason);

    void remark(String text);

    /** The command has ended, for whatever reason. */
    void ended();
  }

  private final StarterContext context;
  private final Starter starter;
  private final Map<Integer, HostEntry> awaited;
  private final Outcome outcome;
  private final Map<Integer, NodeAddress> nodeAddresses = new HashMap<>();
  private Clock.Timer retry;
  private @Nullable StarterProcess process;
  private List<String> earlierWords = List.of();
  private boolean retried;
  private boolean doomed;
  private boolean settled;

  NodeStartup(
      StarterContext context, Starter starter, Map<Integer, HostEntry> hosts, Outcome outcome) {
    this.context = context;
    this.starter = starter;
    this.awaited = new LinkedHashMap<>(hosts);
    this.outcome = outcome;
    retry = context.platform().clock().after(Duration.ZERO, this::attempt);
  }

  /** Why the hosts that are still awaited have not started, when the time is up. */
  String overdue() {
    List<String> words =
        process == null || process.lastWords().isEmpty() ? earlierWords : process.lastWords();
    return names()
        + " did not start within "
        + Times.format(context.access().startTimeout())
        + ": "
        + (retried
            ? agentName() + " kept failing"
            : "no word from Convene there came through " + agentName())
        + "; --start-timeout sets that limit"
        + quote(words);
  }

  String lastWords() {
    return process == null ? "" : quote(process.lastWords());
  }

  boolean isRunning() {
    return process != null && process.isRunning();
  }

  /** Tries no more. A command whose Nodes all listen is left to end with them. */
  void close() {
    retry.cancel();
    settled = true;
    if (process != null) {
      process.hangUp();
    }
    if (!awaited.isEmpty()) {
      signal(Signal.TERM);
    }
  }

  /** One of its Nodes is lost. Unless others still need the command, that ends it. */
  void giveUpOn(int node) {
    if (!starter.startsAll() || awaited.containsKey(node)) {
      close();
      signal(Signal.TERM);
    }
  }

  void signal(Signal signal) {
    if (process != null && process.isRunning()) {
      process.signal(signal);
    }
  }

  private void attempt() {
    List<String> command =
        starter.command(
            List.copyOf(awaited.values()),
            List.of(context.access().convene(), StarterContext.SERVE));
    Processes processes = context.platform().processes();
    try {
      processes.reserve(1);
      var programSpec =
          new Processes.ProgramSpec(
              command,
              starter.environment(context.environment()),
              context.directory(),
              List.of(),
              Limits.NONE);
      process =
          new StarterProcess(
              processes.prepare(programSpec),
              context.invitation(),
              this::announced,
              this::complained,
              this::exited);
    } catch (JobException e) {
      fail("cannot start " + names() + ": " + e.getMessage());
    }
  }

  private void announced(NodeAddress nodeAddress) {
    Optional<Integer> node =
        awaited.keySet().stream()
            .filter(
                each ->
                    !starter.startsAll()
                        || requireNonNull(awaited.get(each))
                            .name()
                            .equalsIgnoreCase(nodeAddress.host()))
            .findFirst();
    if (settled || node.isEmpty()) {
      return;
    } else if (!nodeAddress.version().equals(NodeAddress.OWN_VERSION)) {
      fail(
          requireNonNull(awaited.get(node.get())).name()
              + " has Convene "
              + RawText.printable(nodeAddress.version())
              + " at "
              + RawText.quoted(context.access().convene())
              + ", but this is "
              + NodeAddress.OWN_VERSION
              + "; every host needs the same version, and --remote-convene names its path");
      return;
    }
    awaited.remove(node.get());
    nodeAddresses.put(node.get(), nodeAddress);
    if (awaited.isEmpty()) {
      settled = true;
      outcome.announced(nodeAddresses);
    }
  }

  private void exited(StarterProcess ended, Exit exit) {
    earlierWords = ended.lastWords();
    if (!settled && nodeAddresses.isEmpty() && starter.mayRetry(exit, earlierWords)) {
      if (!retried) {
        outcome.remark(
            "cannot reach "
                + names()
                + " yet"
                + (earlierWords.isEmpty() ? "" : " (" + earlierWords.getLast() + ")")
                + "; trying again for up to "
                + Times.format(context.access().startTimeout()));
      }
      retried = true;
      retry = context.platform().clock().after(RETRY, this::attempt);
    } else {
      endedEarly(exit.code() == Failure.NOT_FOUND, agentName() + " " + exit, earlierWords);
    }
    outcome.ended();
  }

  private void complained(StarterProcess running) {
    if (!settled && !doomed && starter.endedSomewhere(running.lastWords())) {
      doomed = true;
      retry =
          context
              .platform()
              .clock()
              .after(
                  LAST_WORDS,
                  () ->
                      endedEarly(
                          false, "a task of " + agentName() + " ended", running.lastWords()));
    }
  }

  private void endedEarly(boolean notFound, String how, List<String> words) {
    String cause =
        notFound || String.join("", words).contains("execve()")
            ? "there is no Convene at "
                + RawText.quoted(context.access().convene())
                + "; install it at that path, or name another with --remote-convene"
            : how + " before Convene answered from there";
    fail("cannot start " + names() + ": " + cause + quote(words));
  }

  private void fail(String reason) {
    if (!settled) {
      close();
      outcome.failed(reason);
    }
  }

  private String agentName() {
    return RawText.printable(context.access().agent().getFirst());
  }

  private String names() {
    return (awaited.size() == 1 ? "host " : "hosts ") + Hosts.names(List.copyOf(awaited.values()));
  }

  /** What follows a failure's first line. */
  private String quote(List<String> words) {
    String said =
        words.isEmpty()
            ? ""
            : "\nthe last words of " + agentName() + ":\n  | " + String.join("\n  | ", words);
    return context.isRoot() || awaited.isEmpty()
        ? said
        : said
            + "\n"
            + agentName()
            + " ran on "
            + context.host()
            + "; --no-tree runs it on the first host alone";
  }
}
