package dev.convene.runtime.launch.starter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Sink;
import dev.convene.runtime.core.platform.Workers;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.options.AccessOptions;
import dev.convene.runtime.launch.link.ListenSettings;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs a starter's command until each of its Nodes has printed its address. It runs the command
 * again if the starter says that this may help, and otherwise explains the failure.
 *
 * <p>Where the command does not carry stdin, each run has a {@link StartFile}, which is removed
 * when the Nodes have answered or the run has failed. A run has ended only when that is done.
 *
 * <p>Under {@code --stage-convene}, a run may report that its host has no Convene. The next run is
 * then a {@link ConveneCopy}, and the one after that starts the Node.
 */
final class NodeStartup implements StarterProcess.Owner {
  private static final Duration RETRY_DELAY = Duration.ofSeconds(1);

  /** srun may report a task's end before it has passed on the task's own stderr. */
  private static final Duration STDERR_DELAY = Duration.ofSeconds(1);

  /** A child that waits for this startup. */
  interface Waiter {
    /** Every Node of the command listens, at these addresses. */
    void connect(Map<Integer, NodeAddress> addresses);

    void fail(String reason);

    void notice(String text);

    /** The host is getting a copy of Convene, so its time to start begins anew. */
    default void extendDeadline() {}
  }

  private final StarterContext context;
  private final Starter starter;
  private final Map<Integer, HostEntry> awaited = new LinkedHashMap<>();
  private final Collection<? extends Waiter> waiters;
  private final Runnable commandEnded;
  private final Clock clock;
  private final Map<Integer, NodeAddress> addresses = new HashMap<>();
  private Clock.Timer timer;
  private @Nullable StarterProcess process;

  /** The search for the command's file, while it lasts. */
  private Workers.@Nullable Call search;

  private @Nullable StartFile file;

  /** The copy of Convene, while the command is the one that takes it. */
  private @Nullable ConveneCopy copy;

  private boolean copied;

  /** How the command ended, while its file is still being removed. */
  private @Nullable Exit pendingExit;

  /** Whether a Node has reported that nothing came on its stdin, as under {@code ssh -n}. */
  private boolean stdinLost;

  private List<String> earlierStderr = List.of();
  private boolean retried;
  private boolean taskEnded;
  private boolean cancelled;

  /** Whether Convene has signalled the command. srun then reports a cancellation too. */
  private boolean signalled;

  /** Whether the waiters have been told the outcome, or no longer want it. */
  private boolean settled;

  /** The command first runs in a later turn of the loop, so waiters may be added until then. */
  NodeStartup(
      StarterContext context,
      Starter starter,
      Map<Integer, HostEntry> nodes,
      Collection<? extends Waiter> waiters,
      Runnable commandEnded) {
    this.context = context;
    this.starter = starter;
    this.waiters = waiters;
    this.commandEnded = commandEnded;
    awaited.putAll(nodes);
    clock = context.platform().clock();
    timer = clock.after(Duration.ZERO, this::attempt);
  }

  /** The error for when the start time-out has passed. */
  String timeoutReason() {
    return names()
        + " did not start within "
        + Times.format(context.access().startTimeout())
        + ": "
        + delay()
        + "; --start-timeout sets that limit"
        + quote(stderr().isEmpty() ? earlierStderr : stderr())
        + advice("\n", stderr().isEmpty() ? earlierStderr : stderr());
  }

  private String delay() {
    if (copy != null) {
      return copy.awaitedFile()
          .map(path -> RawText.quoted(path) + " on " + context.host() + " does not answer")
          .orElse("the copy of Convene to it has stalled");
    } else if (file != null && file.isCreating()) {
      return RawText.quoted(file.path()) + " on " + context.host() + " does not answer";
    } else if (search != null || (process != null && process.isStarting())) {
      String path = search != null ? search.path() : requireNonNull(process).path();
      return RawText.quoted(path) + " on " + context.host() + " does not answer";
    }
    return retried
        ? agentName() + " kept failing"
        : "no word from Convene there came through " + agentName();
  }

  /** Whether the scheduler has said that it ends the command's Nodes. */
  boolean isCancelled() {
    return cancelled;
  }

  /** The lines that an error adds to show the end of the command's stderr. */
  String quotedStderr() {
    return quote(stderr());
  }

  /** Whether some Node has not answered yet. */
  boolean isWaiting() {
    return !awaited.isEmpty();
  }

  boolean isRunning() {
    return (process != null && process.isRunning()) || (file != null && !file.isGone());
  }

  /** Whether nothing of it is left, and it will not try again. */
  boolean isOver() {
    return settled && !isRunning();
  }

  /** Stops the retries. A command whose Nodes all listen is left to end when they do. */
  void close() {
    timer.cancel();
    settled = true;
    removeFile();
    if (process != null) {
      process.closeStdin();
    }
    if (!awaited.isEmpty()) {
      signal(Signal.TERM);
    }
  }

  /** Ends the command after the loss of one of its Nodes, unless other Nodes still need it. */
  void nodeLost(int node) {
    if (!starter.startsAll() || awaited.containsKey(node)) {
      close();
      signal(Signal.TERM);
    }
  }

  void signal(Signal signal) {
    if (process != null) {
      signalled = true;
      process.signal(signal);
    }
  }

  private void attempt() {
    if (starter.carriesStdin() && starter.carriesStdout() && !stdinLost) {
      findCommand();
    } else {
      file = new StartFile(context, this::announced, this::fileGone);
      file.create(this::findCommand, this::notStarted);
    }
  }

  private void findCommand() {
    List<String> remote =
        new ArrayList<>(List.of(context.access().convene(), StarterContext.NODE_FLAG));
    if (file != null) {
      remote.add(file.path());
    }
    if (!starter.carriesStdout()) {
      remote.add(StarterContext.ANSWER_FLAG);
    }
    List<HostEntry> hosts = List.copyOf(awaited.values());
    boolean copies = copy != null;
    Processes processes = context.platform().processes();
    try {
      processes.reserve(1);
      search =
          context
              .platform()
              .workers()
              .run(
                  () -> processes.prepare(program(hosts, remote, copies)),
                  this::found,
                  this::notStarted);
    } catch (JobException e) {
      notStarted(e);
    }
  }

  private Processes.ProgramSpec program(List<HostEntry> hosts, List<String> remote, boolean copies)
      throws JobException {
    Starter resolved = starter.resolve(context.environment());
    return new Processes.ProgramSpec(
        resolved.command(hosts, stagesConvene() ? throughCache(remote, copies) : remote),
        resolved.environment(context.environment()),
        context.directory(),
        List.of(),
        Limits.NONE);
  }

  private boolean stagesConvene() {
    return AccessOptions.stagesConvene(context.access());
  }

  private List<String> throughCache(List<String> remote, boolean copies) throws JobException {
    String build = ConveneCache.build(context.platform().storage());
    return copies ? ConveneCache.install(build) : ConveneCache.launch(build, remote);
  }

  private void writeInput(Sink stdin) {
    if (copy != null) {
      copy.writeTo(stdin);
    } else if (file != null) {
      stdin.close();
    } else {
      String line = RecordCodec.toLine(ListenSettings.class, context.listenSettings());
      stdin.write(line.getBytes(UTF_8), taken -> {});
    }
  }

  private void beginCopy() {
    copied = true;
    waiters.iterator().next().notice("copying Convene to " + names());
    copy = new ConveneCopy(context.platform(), this::copyProgressed, this::notStarted);
    findCommand();
  }

  private void copyProgressed() {
    if (!settled) {
      waiters.forEach(Waiter::extendDeadline);
    }
  }

  private void copyEnded(Exit exit) {
    copy = null;
    if (exit.status() == 0) {
      copyProgressed();
      attempt();
    } else {
      fail("cannot copy Convene to " + names() + ": " + agentName() + " " + exit + quotedStderr());
    }
  }

  private void found(Processes.Program program) {
    search = null;
    if (!settled) {
      process = new StarterProcess(program, this::writeInput, this);
      if (file != null && !starter.carriesStdout()) {
        file.watch();
      }
    }
  }

  private void removeFile() {
    if (file != null) {
      file.remove();
    }
  }

  private void fileGone() {
    Exit exit = pendingExit;
    pendingExit = null;
    if (exit == null) {
      commandEnded.run();
    } else {
      exited(exit);
    }
  }

  @Override
  public void notStarted(JobException cause) {
    String reason = cause.failure().message();
    fail("cannot start " + names() + ": " + reason + advice("\n", List.of(reason)));
    commandEnded.run();
  }

  @Override
  public void announced(NodeAddress address) {
    for (Map.Entry<Integer, HostEntry> node : awaited.entrySet()) {
      String host = node.getValue().name();
      // ssh may reach a host by an alias, so the name counts only where there is a choice.
      if (!settled && (!starter.startsAll() || host.equalsIgnoreCase(address.host()))) {
        started(node.getKey(), host, address);
        return;
      }
    }
  }

  private void started(int node, String host, NodeAddress address) {
    if (!address.version().equals(NodeAddress.OWN_VERSION)) {
      fail(
          host
              + " has Convene "
              + RawText.printable(address.version())
              + " at "
              + RawText.quoted(context.access().convene())
              + ", but this is "
              + NodeAddress.OWN_VERSION
              + "; every host needs the same version, and --remote-convene names its path");
      return;
    } else if (address.port() == 0) {
      // The Node found no settings, and is about to exit.
      stdinLost |= !starter.startsAll();
      return;
    }
    awaited.remove(node);
    addresses.put(node, address);
    if (awaited.isEmpty()) {
      settled = true;
      removeFile();
      waiters.forEach(waiter -> waiter.connect(addresses));
    }
  }

  @Override
  public void exited(Exit exit) {
    if (file != null && !file.isGone()) {
      // The file may hold the Node's last words.
      pendingExit = exit;
      file.remove();
      return;
    }
    earlierStderr = stderr();
    if (!settled && copy != null) {
      copyEnded(exit);
    } else if (!settled && stagesConvene() && !copied && exit.code() == ConveneCache.MISSING) {
      beginCopy();
    } else if (!settled && stagesConvene() && exit.code() == ConveneCache.OTHER_MACHINE) {
      fail(
          "cannot copy Convene to "
              + names()
              + ", which is another kind of machine; install its own build at "
              + RawText.quoted(context.access().convene())
              + ", or name a path with --remote-convene"
              + quotedStderr());
    } else if (!settled && stdinLost && file == null) {
      timer = clock.after(Duration.ZERO, this::attempt);
    } else if (!settled && addresses.isEmpty() && starter.mayRetry(exit, earlierStderr)) {
      if (!retried) {
        String why = earlierStderr.isEmpty() ? "" : " (" + earlierStderr.getLast() + ")";
        String until = "; trying again for up to " + Times.format(context.access().startTimeout());
        waiters
            .iterator()
            .next()
            .notice("cannot reach " + names() + " yet" + why + until + advice("; ", earlierStderr));
      }
      retried = true;
      timer = clock.after(RETRY_DELAY, this::attempt);
    } else {
      endedEarly(starter.foundNoProgram(exit), agentName() + " " + exit);
    }
    commandEnded.run();
  }

  @Override
  public void stderrGrew(String text) {
    String report = cancelled || signalled ? null : starter.cancellation(text).orElse(null);
    if (report != null) {
      cancelled = true;
      waiters.iterator().next().notice(RawText.printable(report));
    }
    if (!settled && !taskEnded && starter.reportsEndedTask(stderr())) {
      taskEnded = true;
      String how = "a task of " + agentName() + " ended";
      timer = clock.after(STDERR_DELAY, () -> endedEarly(false, how));
    }
  }

  private void endedEarly(boolean notFound, String how) {
    boolean missing = notFound || String.join("", stderr()).contains("execve()");
    String cause =
        missing
            ? "there is no Convene at "
                + RawText.quoted(context.access().convene())
                + "; install it at that path, or name another with --remote-convene"
                + (starter instanceof Ssh && !stagesConvene() ? ", or add --stage-convene" : "")
            : how + " before Convene answered from there";
    String advice = missing ? "" : advice("\n", stderr());
    fail("cannot start " + names() + ": " + cause + quotedStderr() + advice);
  }

  private String advice(String separator, List<String> stderr) {
    return starter.advice(context, stderr).map(text -> separator + text).orElse("");
  }

  private void fail(String reason) {
    if (!settled) {
      close();
      waiters.forEach(waiter -> waiter.fail(reason));
    }
  }

  private List<String> stderr() {
    List<String> own = process == null ? List.of() : process.stderrTail();
    return file == null ? own : Stream.concat(own.stream(), file.errors().stream()).toList();
  }

  private String agentName() {
    return RawText.printable(context.access().agent().getFirst());
  }

  private String names() {
    return (awaited.size() == 1 ? "host " : "hosts ") + Hosts.names(List.copyOf(awaited.values()));
  }

  /** The lines that follow the first line of an error. */
  private String quote(List<String> lines) {
    String quoted =
        lines.isEmpty()
            ? ""
            : "\nthe last words of " + agentName() + ":\n  | " + String.join("\n  | ", lines);
    return context.isRoot() || awaited.isEmpty()
        ? quoted
        : quoted
            + "\n"
            + agentName()
            + " ran on "
            + context.host()
            + "; --no-tree runs it on the first host alone";
  }
}
