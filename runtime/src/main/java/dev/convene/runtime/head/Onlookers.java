package dev.convene.runtime.head;

import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Survey;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Window;
import dev.convene.runtime.platform.Clock;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Those who look into one job from outside. None of them can slow it: one that falls behind its
 * output misses some, and is told so.
 */
public final class Onlookers {
  private static final int MAX_BEHIND = 16 << 20;

  private final Message.Launch launch;
  private final Clock clock;
  private final Consumer<Message> root;
  private final Map<Integer, Canvass> errands = new HashMap<>();
  private final Set<Follower> followers = new LinkedHashSet<>();
  private int lastTicket;
  private boolean vacated;

  Onlookers(Message.Launch launch, Clock clock, Consumer<Message> root) {
    this.launch = launch;
    this.clock = clock;
    this.root = root;
  }

  /** Sends an errand to the job's Nodes. If the job ends first, the survey is empty. */
  public void send(Errand errand, Consumer<Survey> done) {
    if (vacated) {
      done.accept(Survey.EMPTY);
    } else {
      int ticket = ++lastTicket;
      errands.put(
          ticket,
          new Canvass(
              errand,
              launch.placement(),
              clock,
              survey -> {
                errands.remove(ticket);
                done.accept(survey);
              }));
      root.accept(new Message.Look(launch.job(), ticket, errand));
    }
  }

  public void signal(Signal signal, RankSet ranks) {
    root.accept(new Message.Forward(launch.job(), signal, ranks));
  }

  /** Gives an observer the job's output and exits from now on. Returns how to stop that. */
  public Runnable follow(JobObserver observer, Consumer<JobResult> ended) {
    Follower follower = new Follower(observer, ended);
    followers.add(follower);
    observer.placed(launch.placement());
    return () -> followers.remove(follower);
  }

  void found(Message.Found found) {
    Optional.ofNullable(errands.get(found.ticket()))
        .ifPresent(canvass -> canvass.add(found.host(), found.survey()));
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

  void vacated() {
    vacated = true;
    for (Canvass canvass : List.copyOf(errands.values())) {
      canvass.finish(Survey.EMPTY);
    }
  }

  void ended(JobResult result) {
    for (Follower follower : followers) {
      follower.ended.accept(result);
    }
  }

  private final class Follower {
    private final JobObserver observer;
    private final Consumer<JobResult> ended;
    private long behind;
    private boolean missing;

    Follower(JobObserver observer, Consumer<JobResult> ended) {
      this.observer = observer;
      this.ended = ended;
    }

    void offer(Output output) {
      if (behind > MAX_BEHIND && !missing) {
        observer.notice(
            "some output is left out here, since it comes faster than it is read; the job's own copy is whole");
      }
      missing = behind > (missing ? 0 : MAX_BEHIND);
      if (!missing) {
        behind += Window.weight(output);
        observer.output(output, () -> clock.soon(() -> behind -= Window.weight(output)));
      }
    }
  }
}
