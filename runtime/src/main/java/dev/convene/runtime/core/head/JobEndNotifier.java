package dev.convene.runtime.core.head;

import static dev.convene.pmix.standard.Standard.PMIX_ERR_JOB_KILLED_BY_CMD;

import dev.convene.pmix.data.Event;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.RankSet;
import java.util.List;
import java.util.Optional;

/**
 * Sends {@code PMIX_EVENT_JOB_END} to the ranks that may wait for a job's end: those of its parent,
 * of its children, and of a debugger's daemons that have it as their target. Siblings are not told,
 * so that the events of a family grow with its size and not with the square.
 */
final class JobEndNotifier {
  private JobEndNotifier() {}

  static void ranksEnded(RunningJob ended, Head head) {
    List<RunningJob> told =
        head.jobs().filter(job -> job.isRunning() && hears(job, ended)).toList();
    if (told.isEmpty()) {
      return;
    }
    String name = ended.launch().name();
    Optional<Failure> failure = ended.failure();
    boolean killed =
        failure.isPresent()
            && ended
                .family()
                .spawned(ended)
                .filter(job -> job.wasKilled(failure.get()))
                .isPresent();
    Event event =
        killed
            ? JobEvents.end(name, PMIX_ERR_JOB_KILLED_BY_CMD, failure, head.clock())
            : JobEvents.end(name, failure, head.clock());
    // No window is needed: a job ends once, and starting it has cost far more than this event.
    for (RunningJob job : told) {
      RankSet all = RankSet.upTo(job.launch().placement().size());
      Event own = debugs(job, ended) ? JobEvents.forAnyHandler(event) : event;
      head.send(new Message.DeliverEvent(job.id(), own, all, true));
    }
  }

  private static boolean hears(RunningJob job, RunningJob ended) {
    if (debugs(job, ended)) {
      return true;
    } else if (isParent(job, ended)) {
      return ended
          .family()
          .spawned(ended)
          .filter(child -> child.tellsParent(ended.failure().isPresent()))
          .isPresent();
    }
    return isParent(ended, job);
  }

  private static boolean debugs(RunningJob daemons, RunningJob target) {
    return daemons.launch().spec().debugTarget().equals(Optional.of(target.launch().name()));
  }

  private static boolean isParent(RunningJob parent, RunningJob child) {
    return child
        .launch()
        .parent()
        .filter(origin -> origin.proc().job().equals(parent.launch().name()))
        .isPresent();
  }
}
