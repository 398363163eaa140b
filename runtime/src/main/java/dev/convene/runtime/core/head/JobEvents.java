package dev.convene.runtime.core.head;

import static dev.convene.pmix.standard.Standard.PMIX_ERR_JOB_CANCELED;
import static dev.convene.pmix.standard.Standard.PMIX_ERR_JOB_NON_ZERO_TERM;
import static dev.convene.pmix.standard.Standard.PMIX_ERR_TIMEOUT;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_AFFECTED_PROC;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_AFFECTED_PROCS;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_JOB_END;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_NON_DEFAULT;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_TIMESTAMP;
import static dev.convene.pmix.standard.Standard.PMIX_EXIT_CODE;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_TERM_STATUS;
import static dev.convene.pmix.standard.Standard.PMIX_NSPACE;
import static dev.convene.pmix.standard.Standard.PMIX_SUCCESS;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Makes the PMIx events about a whole job. They have the form that PRRTE gives them, since
 * debuggers are written against it.
 *
 * <p>As made, none is for default handlers. {@link #forAnyHandler} lifts that.
 */
public final class JobEvents {
  private JobEvents() {}

  /**
   * The job's start, the end of its launch, or "ready for debug". It affects both the job and the
   * server, since some debuggers filter for the one and some for the other.
   */
  public static Event progress(int code, Proc server, String job, Clock clock) {
    List<Info> details = common(job, clock);
    details.add(
        new Info(
            PMIX_EVENT_AFFECTED_PROCS,
            new Value.Array(DataType.PROC, List.of(Proc.all(job), server))));
    return new Event(code, server, details);
  }

  /** The same event, for default handlers too. */
  public static Event forAnyHandler(Event event) {
    return new Event(
        event.code(),
        event.source(),
        event.details().stream()
            .filter(info -> !info.key().equals(PMIX_EVENT_NON_DEFAULT))
            .toList());
  }

  /** The job's end. Debuggers tell jobs apart by the source, which is the job's rank 0. */
  public static Event end(String job, Optional<Failure> failure, Clock clock) {
    return end(job, failure.map(JobEvents::statusOf).orElse(PMIX_SUCCESS), failure, clock);
  }

  static Event end(String job, int status, Optional<Failure> failure, Clock clock) {
    List<Info> details = common(job, clock);
    // The MPIR shim takes the last of these two for its own exit status.
    details.add(new Info(PMIX_JOB_TERM_STATUS, new Value.Int(DataType.STATUS, status)));
    details.add(
        new Info(
            PMIX_EXIT_CODE, new Value.Int(DataType.INT, failure.map(Failure::status).orElse(0))));
    details.add(new Info(PMIX_EVENT_AFFECTED_PROC, Proc.all(job)));
    return new Event(PMIX_EVENT_JOB_END, new Proc(job, 0), details);
  }

  private static int statusOf(Failure failure) {
    return switch (failure) {
      case Failure.Cancelled _ -> PMIX_ERR_JOB_CANCELED;
      case Failure.TimedOut _ -> PMIX_ERR_TIMEOUT;
      default -> PMIX_ERR_JOB_NON_ZERO_TERM;
    };
  }

  private static List<Info> common(String job, Clock clock) {
    List<Info> details = new ArrayList<>();
    details.add(new Info(PMIX_NSPACE, Value.of(job)));
    details.add(
        new Info(PMIX_EVENT_TIMESTAMP, new Value.Int(DataType.TIME, clock.micros() / 1_000_000)));
    details.add(new Info(PMIX_EVENT_NON_DEFAULT, Value.of(true)));
    return details;
  }
}
