package dev.convene.pmix.data;

import static dev.convene.pmix.standard.Standard.*;

import java.util.List;

/**
 * A PMIx event.
 *
 * @param code one of the standard's negative numbers, or a program's own
 * @param source the process that raised it, or that the launcher raised it about
 * @param details the event's attributes
 */
public record Event(int code, Proc source, List<Info> details) {
  /** The source was killed by a signal, and its job goes on. */
  public static final int KILLED = PMIX_ERR_PROC_ABORTED_BY_SIG;

  /** The source ended in any other bad way, and its job goes on. */
  public static final int DIED = PMIX_ERR_PROC_TERM_WO_SYNC;

  /** A debugger releases the processes that are held for it. */
  public static final int RELEASE = PMIX_DEBUGGER_RELEASE;

  /** The job that the details name has ended. */
  public static final int JOB_END = PMIX_EVENT_JOB_END;

  /** Copies the details. */
  public Event {
    details = List.copyOf(details);
  }
}
