package dev.convene.runtime.core.head;

import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.OutputWindow;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Serves the clients that inspect or follow one job. None of them can slow the job: a follower that
 * falls behind misses some output, and is told so.
 */
public final class JobInspector {
  private static final int MAX_BEHIND = 16 << 20;

  private final Message.Launch launch;
  private final Clock clock;
  private final Consumer<Message> root;
  private final Head.Config config;
  private final Map<Integer, PendingInspection> pending = new HashMap<>();
  private final int shownId;
  private final Consumer<Signal> signalled;
  private Set<Follower> followers = new LinkedHashSet<>();
  private int lastId;
  private boolean ranksEnded;

  JobInspector(Message.Launch launch, int shownId, Head head, Consumer<Signal> signalled) {
    this.signalled = signalled;
    this.shownId = shownId;
    this.launch = launch;
    clock = head.clock();
    root = head::send;
    config = head.config();
  }

  /** Sends a request to the job's Nodes. If the job's ranks end first, the answer is empty. */
  public void send(InspectRequest request, Consumer<Inspection> done) {
    if (ranksEnded) {
      done.accept(Inspection.EMPTY);
    } else {
      int id = ++lastId;
      Consumer<Inspection> answered =
          inspection -> {
            pending.remove(id);
            done.accept(inspection);
          };
      pending.put(id, new PendingInspection(request, launch.placement(), clock, answered));
      root.accept(new Message.Inspect(launch.job(), id, request));
    }
  }

  public void signal(Signal signal, RankSet ranks) {
    config.events().signalled(shownId, signal, ranks);
    signalled.accept(signal);
    root.accept(new Message.SendSignal(launch.job(), signal, ranks));
  }

  /** Gives an observer the job's output and exits from now on. Running the result stops that. */
  public Runnable follow(JobObserver observer, Consumer<JobResult> ended) {
    Follower follower = new Follower(observer, ended);
    followers.add(follower);
    observer.placed(launch.placement());
    return () -> {
      followers.remove(follower);
      follower.behind.close();
    };
  }

  /** Takes over the followers of the attempt before this one. */
  void succeed(JobInspector earlier) {
    followers = earlier.followers;
    followers.forEach(follower -> follower.observer.placed(launch.placement()));
  }

  void inspected(Message.Inspected inspected) {
    Optional.ofNullable(pending.get(inspected.id()))
        .ifPresent(open -> open.add(inspected.host(), inspected.inspection()));
  }

  void wrote(Output output) {
    for (Follower follower : followers) {
      follower.offer(output);
    }
  }

  void exited(int rank, Exit exit) {
    for (Follower follower : followers) {
      follower.observer.exited(rank, exit);
    }
  }

  void ranksEnded() {
    ranksEnded = true;
    for (PendingInspection open : List.copyOf(pending.values())) {
      open.finish(Inspection.EMPTY);
    }
  }

  void ended(JobResult result) {
    for (Follower follower : followers) {
      follower.behind.close();
      follower.ended.accept(result);
    }
  }

  private final class Follower {
    private final JobObserver observer;
    private final Consumer<JobResult> ended;
    private final MemoryBudget.Account behind = config.memory().outputAccount();
    private boolean missing;

    Follower(JobObserver observer, Consumer<JobResult> ended) {
      this.observer = observer;
      this.ended = ended;
    }

    void offer(Output output) {
      int weight = OutputWindow.weight(output);
      boolean fits = behind.held() <= (missing ? 0 : MAX_BEHIND) && behind.tryTake(weight);
      if (!fits && !missing) {
        observer.notice(
            "some output is left out here, since it comes faster than it is read; the job's own copy is whole");
      }
      missing = !fits;
      if (fits) {
        observer.output(output, () -> behind.give(weight));
      }
    }
  }
}
