package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.exchange.JobOnHost;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.TimedFailure;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One job at and under one Node. Its own ranks and each child are all sources alike: orders go to
 * every source, and what they report is merged, so that no Node hears from more than its fan-out.
 */
final class SubtreeJob {
  private final int job;
  private final int self;
  private final NodeContext node;
  private final JobReports reports;
  private final Namespace namespace;
  private final Set<Integer> sources = new LinkedHashSet<>();
  private final Set<Integer> readers = new LinkedHashSet<>();
  private final Set<Integer> describedTo = new LinkedHashSet<>();
  private final Set<Integer> unstarted = new HashSet<>();
  private final Set<Integer> unfinished = new HashSet<>();
  private final Map<StreamName, OutputMerger> mergers = new EnumMap<>(StreamName.class);
  private final @Nullable FileCollection fileCollection;
  private @Nullable LocalJob local;
  private @Nullable Runnable afterLocalEnd;
  private int pendingReaders;
  private boolean wantsMore;
  private boolean finished;

  SubtreeJob(Message.Launch launch, NodeContext node) {
    this.node = node;
    job = launch.job();
    self = node.config().number();
    JobSpec spec = launch.spec();
    reports = new JobReports(job, spec, node.platform().clock(), node.parent());
    for (StreamName stream : StreamName.values()) {
      mergers.put(
          stream,
          new OutputMerger(
              output -> node.parent().accept(new Message.Wrote(job, output)),
              (source, bytes) -> send(source, new Message.Credit(job, stream, bytes))));
    }
    int host = findSources(launch.placement(), spec.streams().stdin());
    sources.stream().filter(source -> source != self).forEach(child -> send(child, launch));
    unfinished.addAll(sources);
    unstarted.addAll(sources);
    // One that was only introduced has nothing to report.
    finished = sources.isEmpty();
    fileCollection = spec.harvest().isEmpty() ? null : new FileCollection(launch, node, sources);

    RankLauncher launcher = host < 0 ? null : prepare(launch, host);
    JobOnHost onHost =
        launcher == null
            ? RankLauncher.elsewhere(launch, node.platform().host())
            : launcher.roster();
    namespace = node.exchange().open(onHost, reports);
    if (launcher != null) {
      local =
          new LocalJob(
              launcher,
              node.platform().clock(),
              namespace,
              reports,
              report -> receive(self, report));
    } else if (host >= 0) {
      finished(self, Optional.empty());
    }
  }

  void receive(Message.Down message) {
    if (fileCollection != null && fileCollection.takes(message)) {
      return;
    }
    if (message instanceof Message.Credit credit) {
      merger(credit.stream()).credit(credit.bytes());
      finishIfDone();
    } else if (message instanceof Message.Input) {
      pendingReaders = readers.size();
      wantsMore = false;
      readers.forEach(source -> send(source, message));
    } else {
      if (message instanceof Message.Stop) {
        reports.stopping();
      }
      sources.forEach(source -> send(source, message));
      if (message instanceof Message.DeliverEvent event) {
        namespace.deliver(event);
      } else if (message instanceof Message.Close) {
        describedTo.forEach(child -> send(child, message));
        namespace.close();
        reports.close();
      }
    }
  }

  /** Takes the report of a child, or of this Node's own ranks. */
  void receive(int source, Message.Report report) {
    // No switch on types: linking one takes milliseconds, and every job passes here.
    if (report instanceof Message.Wrote wrote) {
      merger(wrote.output().stream()).add(source, wrote.output());
    } else if (report instanceof Message.Started
        && unstarted.remove(source)
        && unstarted.isEmpty()) {
      node.parent().accept(report);
    } else if (report instanceof Message.Exited exited) {
      exited(exited);
    } else if (report instanceof Message.Failed failed) {
      reports.failed(failed.cause());
    } else if (report instanceof Message.Notice notice) {
      reports.notice(notice.level(), notice.text());
    } else if (report instanceof Message.Inspected || report instanceof Message.UsageReport) {
      node.parent().accept(report);
    } else if (report instanceof Message.FileChunk piece) {
      requireNonNull(fileCollection).receive(piece);
    } else if (report instanceof Message.InputTaken inputTaken) {
      inputTaken(inputTaken.wantsMore());
    } else if (report instanceof Message.Finished end) {
      finished(source, end.cause());
    }
  }

  /** The job has been introduced through this child, which must hear of its end. */
  void describedTo(int child) {
    if (child != self && !sources.contains(child)) {
      describedTo.add(child);
    }
  }

  void lost(int child, String reason) {
    if (sources.remove(child)) {
      readers.remove(child);
      reports.failed(new Failure.HostLost(reason));
      finished(child, Optional.empty());
    }
  }

  /** Ends this host's ranks with nobody left to tell. The children see their own links close. */
  void parentLost(Runnable after) {
    Runnable then = fileCollection == null ? after : fileCollection.discarding(after);
    mergers.values().forEach(OutputMerger::discard);
    reports.stopping();
    if (unfinished.contains(self)) {
      afterLocalEnd = then;
      send(self, new Message.Stop(job, Signal.TERM));
    } else {
      then.run();
    }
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
      reports.notice(Message.NoticeLevel.DETAIL, text);
    }
  }

  /** Returns this host's index in the placement, or -1. */
  private int findSources(Placement placement, Stdin stdin) {
    Tree tree = node.config().tree();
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
      return new RankLauncher(
          launch, host, node, reports, fileCollection == null ? null : fileCollection.crop());
    } catch (JobException e) {
      reports.failed(RankLauncher.failure(e, launch.placement(), host, self));
      return null;
    }
  }

  private void send(int source, Message.Down message) {
    if (source != self) {
      node.children().accept(source, message);
    } else if (local != null) {
      LocalJob own = local;
      // Later, as over a link, so that no handler is entered twice.
      node.platform().clock().soon(() -> own.receive(message));
    }
  }

  private void exited(Message.Exited exited) {
    // The fences go first: a parent must hear that a rank has entered one before it hears of its
    // end.
    exited.exits().values().forEach(ranks -> namespace.ended(ranks, exited.joined()));
    reports.exited(exited);
  }

  private void inputTaken(boolean more) {
    wantsMore |= more;
    if (--pendingReaders == 0) {
      node.parent().accept(new Message.InputTaken(job, wantsMore));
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
        && (fileCollection == null || fileCollection.isOver(reports, this::finishIfDone))) {
      finished = true;
      reports.finished();
    }
  }

  private OutputMerger merger(StreamName stream) {
    return requireNonNull(mergers.get(stream));
  }
}
