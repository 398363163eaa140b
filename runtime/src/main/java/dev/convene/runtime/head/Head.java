package dev.convene.runtime.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Tree;
import dev.convene.runtime.placement.HostDealer;
import dev.convene.runtime.placement.Site;
import dev.convene.runtime.platform.Clock;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A pool's hosts and jobs. */
public final class Head {
  private final Clock clock;
  private final Tree tree;
  private final Map<Integer, HostEntry> hosts;
  private final Launches launches;
  private final Consumer<Message.Down> root;
  private final List<Site> sites = new ArrayList<>();
  private final Map<Integer, JobRun> jobs = new LinkedHashMap<>();
  private @Nullable Failure broken;
  private boolean ready;
  private int lastJob;

  /** {@code hosts} has those that run ranks, in the user's order, by the numbers of their Nodes. */
  public Head(
      Clock clock,
      Tree tree,
      Map<Integer, HostEntry> hosts,
      Launches launches,
      Consumer<Message.Down> root) {
    this.clock = clock;
    this.tree = tree;
    this.hosts = hosts;
    this.launches = launches;
    this.root = root;
  }

  /**
   * Starts a job as soon as the pool is up. Its result comes exactly once, when nothing of it is
   * left.
   */
  public JobRun submit(JobSpec spec, JobObserver observer, Consumer<JobResult> done) {
    int id = ++lastJob;
    JobRun run =
        new JobRun(
            id,
            spec,
            clock,
            root,
            observer,
            result -> {
              jobs.remove(id);
              done.accept(result);
            });
    jobs.put(id, run);
    start(run);
    return run;
  }

  public void receive(Message.Up message) {
    if (message instanceof Message.Report report && jobs.containsKey(report.job())) {
      jobs.get(report.job()).receive(report);
    } else if (message instanceof Message.Ready up) {
      hosts.forEach(
          (node, entry) ->
              sites.add(new Site(entry, node, requireNonNull(up.hosts().get(node)).topology())));
      ready = true;
      List.copyOf(jobs.values()).forEach(this::start);
    } else if (message instanceof Message.Lost lost) {
      lost(lost);
    } else if (message instanceof Message.Remark remark) {
      jobs.values().forEach(run -> run.notice(remark.text()));
    }
  }

  /** The jobs that had ranks there hear of it from the Node above. */
  private void lost(Message.Lost lost) {
    sites.removeIf(site -> tree.covers(lost.node(), site.node()));
    if (sites.isEmpty() && broken == null) {
      broken = new Failure.HostLost(lost.reason());
      List.copyOf(jobs.values()).forEach(this::start);
    }
  }

  private void start(JobRun run) {
    if (run.isLaunched()) {
      return;
    } else if (broken != null) {
      run.refuse(broken);
    } else if (ready) {
      try {
        run.launch(
            launches.order(run.id(), run.spec(), HostDealer.deal(run.spec(), sites), hosts.size()));
      } catch (JobException e) {
        run.refuse(e.failure());
      }
    }
  }
}
