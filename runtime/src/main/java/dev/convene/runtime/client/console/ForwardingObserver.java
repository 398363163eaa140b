package dev.convene.runtime.client.console;

import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;

/** An observer that passes every call on to another. An implementation overrides a few of them. */
public interface ForwardingObserver extends JobObserver {
  /** The observer that gets the calls. */
  JobObserver next();

  @Override
  default void accepted(int job) {
    next().accepted(job);
  }

  @Override
  default void placed(Placement placement) {
    next().placed(placement);
  }

  @Override
  default JobObserver spawned(int job) {
    return next().spawned(job);
  }

  @Override
  default void tagLines(boolean withRank, boolean withTime) {
    next().tagLines(withRank, withTime);
  }

  @Override
  default void input(Intake intake) {
    next().input(intake);
  }

  @Override
  default void output(Output output, Runnable consumed) {
    next().output(output, consumed);
  }

  @Override
  default void exited(int rank, Exit exit) {
    next().exited(rank, exit);
  }

  @Override
  default void restarting(JobResult failed, Runnable proceed) {
    next().restarting(failed, proceed);
  }

  @Override
  default void notice(String text) {
    next().notice(text);
  }

  @Override
  default void answer(String text) {
    next().answer(text);
  }

  @Override
  default void progress(String text) {
    next().progress(text);
  }

  @Override
  default void detail(String text) {
    next().detail(text);
  }
}
