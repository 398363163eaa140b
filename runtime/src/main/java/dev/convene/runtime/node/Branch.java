package dev.convene.runtime.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.exchange.Namespace;
import dev.convene.runtime.exchange.Roster;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Tree;
import dev.convene.runtime.message.Verdict;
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
final class Branch {
  private final int job;
  private final int self;
  private final Surroundings node;
  private final Reports reports;
  private final Namespace namespace;
  private final Set<Integer> sources = new LinkedHashSet<>();
  private final Set<Integer> readers = new LinkedHashSet<>();
  private final Set<Integer> acquaintances = new LinkedHashSet<>();
  private final Set<Integer> unstarted = new HashSet<>();
  private final Set<Integer> unfinished = new HashSet<>();
  private final Map<StreamName, Funnel> funnels = new EnumMap<>(StreamName.class);
  private final @Nullable Harvesting harvesting;
  private @Nullable LocalJob local;
  private @Nullable Runnable orphaned;
  private int unfed;
  private boolean wantsMore;
  private boolean finished;

  Branch(Message.Launch launch, Surroundings node) {
    this.node = node;
    job = launch.job();
    self = node.station().number();
    JobSpec spec = launch.spec();
    reports = new Reports(job, spec, node.platform().clock(), node.parent());
    for (StreamName stream : StreamName.values()) {
      funnels.put(
          stream,
          new Funnel(
              output -> node.parent().accept(new Message.Wrote(job, output)),
              (source, bytes) -> send(source, new Message.Credit(job, stream, bytes))));
    }
    int host = findSources(launch.placement(), spec.streams().stdin());
    sources.stream().filter(source -> source != self).forEach(child -> send(child, launch));
    unfinished.addAll(sources);
    unstarted.addAll(sources);
    // One that was only introduced has nothing to report.
    finished = sources.isEmpty();
    harvesting = spec.harvest().isEmpty() ? null : new Harvesting(launch, node, sources);

    Launching launching = host < 0 ? null : prepare(launch, host);
    Roster roster =
        launching == null
            ? Launching.elsewhere(launch, node.platform().host())
            : launching.roster();
    namespace = node.exchange().open(roster, reports);
    if (launching != null) {
      local =
          new LocalJob(
              launching,
              node.platform().clock(),
              namespace,
              reports,
              report -> receive(self, report));
    } else if (host >= 0) {
      finished(self, Optional.empty());
    }
  }

  void receive(Message.Down order) {
    if (harvesting != null && harvesting.takes(order)) {
      return;
    }
    if (order instanceof Message.Credit credit) {
      funnel(credit.stream()).credit(credit.bytes());
      finishIfDone();
    } else if (order instanceof Message.Input) {
      unfed = readers.size();
      wantsMore = false;
      readers.forEach(source -> send(source, order));
    } else {
      if (order instanceof Message.Stop) {
        reports.stopping();
      }
      sources.forEach(source -> send(source, order));
      if (order instanceof Message.Tell event) {
        namespace.tell(event);
      } else if (order instanceof Message.Close) {
        acquaintances.forEach(child -> send(child, order));
        namespace.close();
        reports.close();
      }
    }
  }

  /** Takes the report of a child, or of this Node's own ranks. */
  void receive(int source, Message.Report report) {
    // No switch on types: linking one takes milliseconds, and every job passes here.
    if (report instanceof Message.Wrote wrote) {
      funnel(wrote.output().stream()).add(source, wrote.output());
    } else if (report instanceof Message.Started
        && unstarted.remove(source)
        && unstarted.isEmpty()) {
      node.parent().accept(report);
    } else if (report instanceof Message.Exited exited) {
      exited(exited);
    } else if (report instanceof Message.Failed failed) {
      reports.failed(failed.verdict());
    } else if (report instanceof Message.Notice notice) {
      reports.say(notice.tone(), notice.text());
    } else if (report instanceof Message.Found || report instanceof Message.Used) {
      node.parent().accept(report);
    } else if (report instanceof Message.Picked piece) {
      requireNonNull(harvesting).receive(piece);
    } else if (report instanceof Message.Fed fed) {
      fed(fed.wantsMore());
    } else if (report instanceof Message.Finished end) {
      finished(source, end.verdict());
    }
  }

  /** The job has been introduced through this child, which must hear of its end. */
  void knownTo(int child) {
    if (child != self && !sources.contains(child)) {
      acquaintances.add(child);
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
  void orphan(Runnable after) {
    Runnable then = harvesting == null ? after : harvesting.discarding(after);
    funnels.values().forEach(Funnel::discard);
    reports.stopping();
    if (unfinished.contains(self)) {
      orphaned = then;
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
      reports.say(Message.Tone.DETAIL, text);
    }
  }

  /** Returns this host's index in the placement, or -1. */
  private int findSources(Placement placement, Stdin stdin) {
    Tree tree = node.station().tree();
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

  private @Nullable Launching prepare(Message.Launch launch, int host) {
    try {
      return new Launching(
          launch, host, node, reports, harvesting == null ? null : harvesting.crop());
    } catch (JobException e) {
      reports.failed(Launching.failure(e, launch.placement(), host, self));
      return null;
    }
  }

  private void send(int source, Message.Down order) {
    if (source != self) {
      node.children().accept(source, order);
    } else if (local != null) {
      LocalJob own = local;
      // Later, as over a link, so that no handler is entered twice.
      node.platform().clock().soon(() -> own.receive(order));
    }
  }

  private void exited(Message.Exited exited) {
    // The fences go first: a parent must hear that a rank has entered one before it hears of its
    // end.
    exited.exits().values().forEach(ranks -> namespace.ended(ranks, exited.joined()));
    reports.exited(exited);
  }

  private void fed(boolean more) {
    wantsMore |= more;
    if (--unfed == 0) {
      node.parent().accept(new Message.Fed(job, wantsMore));
    }
  }

  private void finished(int source, Optional<Verdict> verdict) {
    verdict.ifPresent(reports::weigh);
    unfinished.remove(source);
    if (source == self && orphaned != null) {
      orphaned.run();
    }
    finishIfDone();
  }

  private void finishIfDone() {
    if (!finished
        && unfinished.isEmpty()
        && funnel(StreamName.STDOUT).isEmpty()
        && funnel(StreamName.STDERR).isEmpty()
        && (harvesting == null || harvesting.isOver(reports, this::finishIfDone))) {
      finished = true;
      reports.finished();
    }
  }

  private Funnel funnel(StreamName stream) {
    return requireNonNull(funnels.get(stream));
  }
}
