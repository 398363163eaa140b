package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.FileCalls;
import dev.convene.runtime.core.exchange.JobOnHost;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.message.TimedFailure;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.core.stage.StageTransfer;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.options.Staging;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One job on one Node and in the subtree under it. Each child that has ranks under it is a
 * <i>source</i>, and so is this Node's own {@link LocalJob}. Messages from the parent go to every
 * source and the sources' reports are merged, so no Node hears from more than its fan-out.
 *
 * <p>The order of messages:
 *
 * <ol>
 *   <li>{@code Launch} goes to the children first, so that all hosts start their ranks at once.
 *   <li>Output goes up through an {@link OutputMerger} for each stream. Exits, failures and notices
 *       go up through {@link JobReports}.
 *   <li>{@code Finished} goes up once, when every source has finished or is lost, all output has
 *       been sent, and the root has collected the job's files.
 *   <li>{@code Close} ends the job here. Until then, other hosts can still get its ranks' values.
 * </ol>
 *
 * <p>Caveat: a job with no rank in this subtree is also opened here if the Head describes it,
 * because a rank wants to connect to it. It has no source and sends no {@code Finished}.
 */
final class SubtreeJob {
  private final int job;
  private final int self;
  private final Node node;
  private final JobReports reports;
  private final Namespace namespace;
  private final Set<Integer> sources = new LinkedHashSet<>();

  /** The sources that have a rank which reads stdin. */
  private final Set<Integer> readers = new LinkedHashSet<>();

  /** The children that are not sources, but have been told of the job. */
  private final Set<Integer> describedTo = new LinkedHashSet<>();

  private final Set<Integer> unstarted = new HashSet<>();
  private final Set<Integer> unfinished = new HashSet<>();
  private final Map<StreamName, OutputMerger> mergers = new EnumMap<>(StreamName.class);
  private final MemoryBudget.Account outputMemory;
  private final FileCalls fileCalls;

  /** The children that have not yet answered {@code AwaitEvents}. */
  private final Set<Integer> eventsAwaited = new HashSet<>();

  private final @Nullable HostFiles files;
  private final @Nullable StageTransfer stage;
  private @Nullable LocalJob local;
  private @Nullable Runnable afterLocalEnd;
  private int pendingReaders;
  private boolean wantsMore;
  private boolean finished;

  SubtreeJob(Message.Launch launch, Node node) {
    this.node = node;
    job = launch.job();
    self = node.config.number();
    JobSpec spec = launch.spec();
    reports = new JobReports(job, spec, node.platform.clock(), node.parent);
    outputMemory = node.platform.memory().outputAccount();
    for (StreamName stream : StreamName.values()) {
      mergers.put(
          stream,
          new OutputMerger(
              outputMemory,
              node.parent,
              (source, bytes) -> send(source, new Message.Credit(job, stream, bytes))));
    }
    int host = findSources(launch.placement(), spec.streams().stdin());
    sendToChildren(launch);
    unfinished.addAll(sources);
    unstarted.addAll(sources);
    // A job that was only described has nothing to report.
    finished = sources.isEmpty();
    String hostName = host < 0 ? node.platform.host().name() : launch.placement().hostName(host);
    fileCalls =
        new FileCalls(
            node.platform,
            hostName,
            spec.patience().stallAfter(),
            text -> reports.notice(NoticeLevel.NORMAL, text));
    files = spec.harvest().isEmpty() ? null : new HostFiles(launch, node, fileCalls, sources);
    stage =
        sources.isEmpty() || Staging.of(spec).isEmpty()
            ? null
            : new StageTransfer(launch, self, sources, node.platform, fileCalls, new StageOwner());
    RankLauncher launcher = host < 0 ? null : prepare(launch, host);
    JobOnHost onHost =
        launcher == null ? JobOnHost.withoutRanks(launch, node.topology()) : launcher.onHost();
    namespace = node.exchange.open(onHost, reports);
    if (launcher != null) {
      local =
          new LocalJob(
              launcher,
              node.platform,
              namespace,
              outputMemory,
              reports,
              report -> receive(self, report));
    } else if (host >= 0) {
      finished(self, Optional.empty());
    }
  }

  @SuppressWarnings("IfChainToSwitch") // A pattern switch takes milliseconds to link.
  void receive(Message.Down message) {
    if (message instanceof Message.Credit credit) {
      merger(credit.stream()).credit(credit.bytes());
      finishIfDone();
    } else if (message instanceof Message.Close) {
      stopStaging();
      removeFiles(() -> {});
      sendToChildren(message);
      node.children.send(describedTo, message);
      outputMemory.close();
      namespace.close();
      reports.close();
    } else if (message instanceof Message.Input) {
      pendingReaders = readers.size();
      wantsMore = false;
      send(readers, message);
    } else if (message instanceof Message.Stop stop) {
      if (files != null && stop.signal() == Signal.KILL) {
        files.abandon();
      }
      reports.stopping();
      stopStaging();
      fileCalls.jobIsEnding();
      send(sources, message);
    } else if (message instanceof Message.Inspect || message instanceof Message.SendSignal) {
      send(sources, message);
    } else if (message instanceof Message.DeliverEvent event) {
      sendToChildren(message);
      namespace.deliver(event);
    } else if (message instanceof Message.AwaitEvents) {
      sendToChildren(message);
      eventsAwaited.addAll(sources);
      eventsAwaited.add(self);
      eventsTaken(self);
    } else if (message instanceof Message.FetchFile fetch && files != null) {
      files.fetch(fetch);
    } else if (message instanceof Message.StagePiece piece && stage != null) {
      stage.receive(piece);
    } else {
      throw message.unexpected();
    }
  }

  /** Takes the report of a child, or of this Node's own ranks. */
  @SuppressWarnings("IfChainToSwitch")
  void receive(int source, Message.Report report) {
    if (report instanceof Message.Wrote wrote) {
      merger(wrote.output().stream()).add(source, wrote);
    } else if (report instanceof Message.Exited exited) {
      // Fences go first: the parent must hear that a rank entered one before it hears of its end.
      exited.exits().forEach((exit, ranks) -> namespace.ended(ranks, exit, exited.joined()));
      reports.exited(exited);
    } else if (report instanceof Message.Finished end) {
      reports.keepLongest(end.turn());
      finished(source, end.cause());
    } else if (report instanceof Message.EventsTaken) {
      eventsTaken(source);
    } else if (report instanceof Message.Started) {
      if (unstarted.remove(source) && unstarted.isEmpty()) {
        node.parent.accept(report);
      }
    } else if (report instanceof Message.Failed failed) {
      reports.failed(failed.cause());
    } else if (report instanceof Message.Notice notice) {
      reports.notice(notice.level(), notice.text());
    } else if (report instanceof Message.Inspected
        || report instanceof Message.UsageReport
        || report instanceof Message.SignalledBySlurm) {
      node.parent.accept(report);
    } else if (report instanceof Message.FileChunk chunk && files != null) {
      files.receive(chunk);
    } else if (report instanceof Message.StageCredit && stage != null) {
      stage.credit(source);
    } else if (report instanceof Message.InputTaken taken) {
      inputTaken(taken.wantsMore());
    } else {
      throw report.unexpected();
    }
  }

  /** Notes that the job was described through this child, which must then get its {@code Close}. */
  void describedTo(int child) {
    if (child != self && !sources.contains(child)) {
      describedTo.add(child);
    }
  }

  void lost(int child, String reason) {
    if (sources.remove(child)) {
      readers.remove(child);
      mergers.values().forEach(merger -> merger.lost(child));
      eventsTaken(child);
      reports.failed(new Failure.HostLost(reason + routeThrough(child)));
      finished(child, Optional.empty());
    }
  }

  /** Says why a lost child matters to a job that has no rank on it. */
  private String routeThrough(int child) {
    List<HostEntry> below = new ArrayList<>();
    for (Placement.Stop host : namespace.placement().hosts()) {
      if (host.node() == child) {
        return "";
      } else if (node.config.tree().covers(child, host.node())) {
        below.add(HostEntry.of(host.name()));
      }
    }
    return "\nthe job's ranks on " + Hosts.names(below) + " were linked through that host";
  }

  /**
   * Ends this host's ranks when the parent is gone. The children end theirs when their own links
   * close.
   */
  void parentLost(Runnable after) {
    Runnable then = () -> removeFiles(after);
    fileCalls.jobIsEnding();
    mergers.values().forEach(OutputMerger::discard);
    reports.stopping();
    stopStaging();
    if (unfinished.contains(self)) {
      afterLocalEnd = then;
      Runnable stop = () -> send(self, new Message.Stop(job, Signal.TERM));
      if (node.config.login().isUnderSlurm()) {
        node.slurmSignals().unlessEnding(stop);
      } else {
        stop.run();
      }
    } else {
      then.run();
    }
  }

  Optional<LocalJob> local() {
    return Optional.ofNullable(local);
  }

  void fail(Failure failure) {
    if (!sources.isEmpty()) {
      reports.failed(failure);
    }
  }

  void notice(String text, boolean urgent) {
    if (unfinished.contains(self) && urgent) {
      reports.notice(text);
    } else if (unfinished.contains(self)) {
      reports.notice(NoticeLevel.DETAIL, text);
    }
  }

  /**
   * Fills {@link #sources} and {@link #readers}. Returns this host's index in the placement, or -1.
   */
  private int findSources(Placement placement, Stdin stdin) {
    Tree tree = node.config.tree();
    int own = -1;
    for (int host = 0; host < placement.hostCount(); host++) {
      if (tree.covers(self, placement.node(host))) {
        int source = tree.toward(self, placement.node(host));
        sources.add(source);
        own = source == self ? host : own;
        if (stdin.rank() < 0 || placement.hostOf(stdin.rank()) == host) {
          readers.add(source);
        }
      }
    }
    return own;
  }

  private @Nullable RankLauncher prepare(Message.Launch launch, int host) {
    try {
      return new RankLauncher(launch, host, node, reports, fileCalls, files, stage);
    } catch (JobException e) {
      reports.failed(RankLauncher.failure(e, launch.placement(), host));
      return null;
    }
  }

  private void sendToChildren(Message.Down message) {
    node.children.send(childrenAmong(sources), message);
  }

  private void send(Set<Integer> targets, Message.Down message) {
    node.children.send(childrenAmong(targets), message);
    if (targets.contains(self)) {
      send(self, message);
    }
  }

  private List<Integer> childrenAmong(Set<Integer> targets) {
    List<Integer> children = new ArrayList<>(targets);
    children.remove(Integer.valueOf(self));
    return children;
  }

  private void eventsTaken(int source) {
    if (eventsAwaited.remove(source) && eventsAwaited.isEmpty()) {
      node.parent.accept(new Message.EventsTaken(job));
    }
  }

  private void send(int source, Message.Down message) {
    if (source != self) {
      node.toChild(source, message);
    } else if (local != null) {
      LocalJob own = local;
      // It is queued, as on a link, so that no handler is entered twice.
      node.platform.clock().soon(() -> own.receive(message));
    }
  }

  private void stopStaging() {
    if (stage != null) {
      stage.stop();
    }
  }

  private void removeFiles(Runnable then) {
    if (files == null) {
      then.run();
    } else {
      files.remove(then);
    }
  }

  private void inputTaken(boolean more) {
    wantsMore |= more;
    if (--pendingReaders == 0) {
      node.parent.accept(new Message.InputTaken(job, wantsMore));
    }
  }

  private void finished(int source, Optional<TimedFailure> cause) {
    cause.ifPresent(reports::keepEarliest);
    unfinished.remove(source);
    if (source == self && afterLocalEnd != null) {
      afterLocalEnd.run();
    }
    finishIfDone();
  }

  private void finishIfDone() {
    if (!finished
        && unfinished.isEmpty()
        && merger(StreamName.STDOUT).isEmpty()
        && merger(StreamName.STDERR).isEmpty()
        && (files == null || files.collect(reports, this::finishIfDone))) {
      finished = true;
      stopStaging();
      reports.finished();
    }
  }

  private OutputMerger merger(StreamName stream) {
    return requireNonNull(mergers.get(stream));
  }

  private final class StageOwner implements StageTransfer.Owner {
    @Override
    public void forward(Message.StagePiece piece) {
      sendToChildren(piece);
    }

    @Override
    public void confirm(Message.StageCredit credit) {
      node.parent.accept(credit);
    }

    @Override
    public void notice(NoticeLevel level, String text) {
      reports.notice(level, text);
    }

    @Override
    public void failed(Failure failure) {
      reports.failed(failure);
    }
  }
}
