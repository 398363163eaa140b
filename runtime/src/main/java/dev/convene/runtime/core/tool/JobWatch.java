package dev.convene.runtime.core.tool;

import static dev.convene.pmix.standard.Standard.*;
import static java.util.Objects.requireNonNull;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.head.Target;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Sends one job's events and output to one tool. The events come in this order: the job's start,
 * the end of its launch, "ready for debug" if its ranks are held, and its end.
 *
 * <p>The tool observes a job that it has spawned, so that job waits when the tool does not read. It
 * only follows any other job, and misses output when it falls behind.
 */
final class JobWatch implements JobObserver {
  /** The codes of all the events that a tool can get. */
  static final Set<Integer> EVENTS =
      Set.of(PMIX_EVENT_JOB_START, PMIX_LAUNCH_COMPLETE, PMIX_READY_FOR_DEBUG, PMIX_EVENT_JOB_END);

  private static final long FIRST_POLL_MILLIS = 10;
  private static final long LONGEST_POLL_MILLIS = 500;

  private final ToolServer server;
  private final ToolProtocol tool;

  /** The tag of the tool's spawn, if the job is the tool's own. */
  private @Nullable Integer spawnTag;

  private @Nullable Intake intake;
  private Runnable cancel = () -> {};
  private boolean heldInInit;
  private int forwarded;
  private int number;
  private int size;
  private boolean launched;
  private boolean anyExited;
  private boolean over;

  JobWatch(ToolServer server, ToolProtocol tool) {
    this.server = server;
    this.tool = tool;
  }

  /** Starts a job for the tool, which prints the output of these channels. */
  void spawn(int tag, JobSpec spec, int channels) {
    spawnTag = tag;
    heldInInit = spec.has(Feature.HOLD_IN_INIT);
    forwarded = channels;
    cancel = server.submitter.submit(spec, this, this::ended);
  }

  /** Follows a job that is not the tool's own. */
  void follow(int job) {
    number = job;
    try {
      heldInInit = Target.of(server.head, Proc.all(name())).job().spec().has(Feature.HOLD_IN_INIT);
      cancel = server.head.inspector(job).follow(this, this::ended);
    } catch (JobException endedAlready) {
      tool.ended(this);
    }
  }

  boolean isOn(int job) {
    return number == job;
  }

  /** Cancels a job of the tool's own, and stops following any other. */
  void stop() {
    over = true;
    cancel.run();
  }

  /**
   * Closes the stdin of a job of the tool's own. That of any other job is its launcher's to close.
   */
  void closeInput() {
    if (intake != null) {
      intake.offer(new byte[0], wantsMore -> {});
    }
  }

  @Override
  public void accepted(int job) {
    number = job;
  }

  @Override
  public void placed(Placement placement) {
    size = placement.size();
    raise(PMIX_EVENT_JOB_START);
    // The Nodes have not been told of a new job yet.
    server.platform.clock().soon(() -> poll(FIRST_POLL_MILLIS));
  }

  /** The jobs that this job spawns give output in the same way, but raise no events. */
  @Override
  public JobObserver spawned(int child) {
    return new JobObserver() {
      @Override
      public void output(Output output, Runnable consumed) {
        tool.output(server.head.nameOf(child), output, forwarded, consumed);
      }
    };
  }

  @Override
  public void input(Intake input) {
    intake = input;
  }

  @Override
  public void output(Output output, Runnable consumed) {
    tool.output(name(), output, forwarded, consumed);
  }

  @Override
  public void exited(int rank, Exit exit) {
    anyExited = true;
  }

  @Override
  public void notice(String text) {
    tool.print(text);
  }

  private void ended(JobResult result) {
    if (over) {
      return;
    }
    over = true;
    Failure failure = result.failure().orElse(null);
    if (spawnTag != null && !launched && (failure instanceof Failure.Unable || !anyExited)) {
      tool.refuse(spawnTag, Status.FAILED_TO_LAUNCH, requireNonNull(failure).message());
    } else {
      completeLaunch();
      int bad =
          failure instanceof Failure.Cancelled ? PMIX_ERR_JOB_CANCELED : PMIX_ERR_JOB_NON_ZERO_TERM;
      raise(
          PMIX_EVENT_JOB_END,
          new Info(PMIX_JOB_TERM_STATUS, new Value.Int(DataType.STATUS, failure == null ? 0 : bad)),
          new Info(PMIX_EXIT_CODE, new Value.Int(DataType.INT, result.status())));
    }
    tool.ended(this);
  }

  private void completeLaunch() {
    if (!launched) {
      launched = true;
      if (spawnTag != null) {
        tool.spawned(spawnTag, name(), size);
      }
      raise(PMIX_LAUNCH_COMPLETE);
    }
  }

  /** Nodes report the ranks' states only when asked, so that a job without tools pays nothing. */
  private void poll(long pause) {
    Runnable again = () -> poll(Math.min(2 * pause, LONGEST_POLL_MILLIS));
    Consumer<Inspection> answered =
        inspection -> {
          if (!over && !reportProgress(inspection)) {
            server.platform.clock().after(Duration.ofMillis(pause), again);
          }
        };
    try {
      server.head.inspector(number).send(new InspectRequest.States(), answered);
    } catch (JobException expected) {
      // The job has ended, and its result says the rest.
    }
  }

  /**
   * Raises the events that the ranks have reached. Returns whether no more are to be polled for.
   */
  private boolean reportProgress(Inspection inspection) {
    List<Inspection.State> states =
        inspection.ranks().stream().map(Inspection.Rank::state).toList();
    if (states.size() < size
        || states.contains(Inspection.State.PENDING)
        || states.contains(Inspection.State.UNKNOWN)) {
      return false;
    }
    completeLaunch();
    if (heldInInit && states.contains(Inspection.State.STARTED)) {
      return false;
    } else if (states.contains(Inspection.State.HELD)) {
      raise(PMIX_READY_FOR_DEBUG);
    }
    return true;
  }

  private void raise(int code, Info... more) {
    long seconds = server.platform.clock().micros() / 1_000_000;
    List<Info> details = new ArrayList<>(List.of(more));
    details.add(new Info(PMIX_EVENT_AFFECTED_PROC, Proc.all(name())));
    details.add(new Info(PMIX_NSPACE, Value.of(name())));
    details.add(new Info(PMIX_EVENT_TIMESTAMP, new Value.Int(DataType.TIME, seconds)));
    tool.offer(new Event(code, server.name, details));
  }

  private String name() {
    return server.head.nameOf(number);
  }
}
