package dev.convene.runtime.core.tool;

import static dev.convene.pmix.standard.Standard.*;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_JOB_END;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_JOB_START;
import static dev.convene.pmix.standard.Standard.PMIX_LAUNCH_COMPLETE;
import static dev.convene.pmix.standard.Standard.PMIX_READY_FOR_DEBUG;
import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.head.JobEvents;
import dev.convene.runtime.core.head.LaunchProgress;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Sends one job's events and output to one tool. The events come in this order: the job's start,
 * the end of its launch, "ready for debug" if its ranks are held, and its end.
 *
 * <p>The tool observes a job that it has spawned, so that job waits when the tool does not read. It
 * only follows any other job, and misses output when it falls behind.
 *
 * <p>A job's output is kept back until its spawn is answered. Only then does libpmix know how the
 * tool wants it printed, with tags for instance.
 */
final class JobWatch implements JobObserver, LaunchProgress.Listener {
  /** The codes of all the events that a tool can get. */
  static final Set<Integer> EVENTS =
      Set.of(PMIX_EVENT_JOB_START, PMIX_LAUNCH_COMPLETE, PMIX_READY_FOR_DEBUG, PMIX_EVENT_JOB_END);

  private final ToolServer server;
  private final ToolProtocol tool;

  /** Takes the outcome of a tool's spawn. */
  interface SpawnAnswer {
    /** All ranks of the job have been started. */
    void started(String job, int size);

    void failed(String reason);
  }

  /** Null if the job is not the tool's own. */
  private @Nullable SpawnAnswer spawnAnswer;

  /** The output that came before the answer, and the credit that is still owed for it. */
  private final List<Output> early = new ArrayList<>();

  private final List<Runnable> owed = new ArrayList<>();

  private @Nullable Intake intake;
  private Runnable cancel = () -> {};
  private int forwarded;
  private int number;
  private int size;
  private boolean launched;
  private boolean showsMap;
  private boolean ranksEnded;
  private boolean anyExited;
  private boolean over;

  JobWatch(ToolServer server, ToolProtocol tool) {
    this.server = server;
    this.tool = tool;
  }

  /** Starts a job for the tool, which prints the output of these channels. */
  void spawn(JobSpec spec, int channels, SpawnAnswer answer) {
    spawnAnswer = answer;
    showsMap = spec.has(Feature.REPORT_BINDINGS);
    forwarded = channels;
    cancel = server.submitter.submit(spec, this, this::ended);
  }

  /** Follows a job that is not the tool's own. */
  void follow(int job) {
    number = job;
    try {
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
    sendEarlyOutput();
  }

  /** Cancels a job of the tool's own, and goes on watching it. */
  void cancel() {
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
    if (size > 0) {
      return; // A tool knows a restarted job only by the name of its first attempt.
    }
    size = placement.size();
    raise(PMIX_EVENT_JOB_START);
    LaunchProgress.follow(server.head, name(), this);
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
    if (spawnAnswer == null || launched || over) {
      tool.output(name(), output, forwarded, consumed);
      return;
    }
    early.add(output);
    if (ranksEnded) {
      consumed.run();
    } else {
      owed.add(consumed);
    }
  }

  @Override
  public void exited(int rank, Exit exit) {
    anyExited = true;
  }

  @Override
  public void notice(String text) {
    tool.print(text);
  }

  @Override
  public void answer(String text) {
    if (showsMap) {
      text.lines().forEach(tool::print);
    }
  }

  private void ended(JobResult result) {
    if (over) {
      return;
    }
    over = true;
    Failure failure = result.failure().orElse(null);
    if (spawnAnswer != null && !launched && (failure instanceof Failure.Unable || !anyExited)) {
      sendEarlyOutput();
      spawnAnswer.failed(requireNonNull(failure).message());
    } else {
      completeLaunch();
      tool.offer(JobEvents.end(name(), result.failure(), server.platform.clock()));
    }
    tool.ended(this);
  }

  private void completeLaunch() {
    if (!launched) {
      launched = true;
      if (spawnAnswer != null) {
        spawnAnswer.started(name(), size);
      }
      sendEarlyOutput();
      raise(PMIX_LAUNCH_COMPLETE);
    }
  }

  private void sendEarlyOutput() {
    early.forEach(output -> tool.output(name(), output, forwarded, () -> {}));
    early.clear();
    giveCredit();
  }

  private void giveCredit() {
    List<Runnable> due = List.copyOf(owed);
    owed.clear();
    due.forEach(Runnable::run);
  }

  @Override
  public void launched() {
    completeLaunch();
  }

  @Override
  public void held() {
    raise(PMIX_READY_FOR_DEBUG);
  }

  /** The job's result waits for this credit. No more output is on its way to the Head. */
  @Override
  public void ranksEnded() {
    ranksEnded = true;
    giveCredit();
  }

  @Override
  public boolean isOver() {
    return over;
  }

  private void raise(int code) {
    tool.offer(JobEvents.progress(code, server.name, name(), server.platform.clock()));
  }

  private String name() {
    return server.head.nameOf(number);
  }
}
