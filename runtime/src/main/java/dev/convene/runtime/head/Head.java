package dev.convene.runtime.head;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.platform.Clock;
import dev.convene.runtime.platform.Host;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** A pool's jobs. */
public final class Head {
  private final Clock clock;
  private final String poolName;
  private final Host host;
  private final Consumer<Message.Down> node;
  private final Map<Integer, JobRun> jobs = new HashMap<>();
  private int lastJob;

  public Head(Clock clock, long poolId, Host host, Consumer<Message.Down> node) {
    this.clock = clock;
    this.poolName = "convene-" + Long.toHexString(poolId);
    this.host = host;
    this.node = node;
  }

  /** Starts a job. Its result comes exactly once, when nothing of it is left. */
  public JobRun submit(JobSpec spec, JobObserver observer, Consumer<JobResult> done)
      throws JobException {
    Placement placement = place(spec);
    int id = ++lastJob;
    JobRun run =
        new JobRun(
            id,
            spec.patience(),
            clock,
            node,
            observer,
            result -> {
              jobs.remove(id);
              done.accept(result);
            });
    jobs.put(id, run);
    // Open MPI 5 takes what follows the @ as the job's number.
    node.accept(new Message.Launch(id, poolName + "@" + id, spec, placement));
    return run;
  }

  public void receive(Message.Up message) {
    JobRun run = jobs.get(message.job());
    if (run != null) {
      run.receive(message);
    }
  }

  private Placement place(JobSpec spec) throws JobException {
    int[] sizes = new int[spec.apps().size()];
    long total = 0;
    for (int app = 0; app < sizes.length; app++) {
      sizes[app] = spec.apps().get(app).ranks().orElse(host.cpus());
      total += sizes[app];
    }
    if (total > 0xffff) {
      throw new JobException(
          total + " ranks are more than the 65535 that PMIx can number on one host");
    }
    return new Placement(
        List.of(host.name()), new int[(int) total], sizes, Math.max((int) total, host.cpus()));
  }
}
