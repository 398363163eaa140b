package dev.convene.runtime.core.tool;

import dev.convene.runtime.core.Countdown;
import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.Target;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Stdin;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Consumer;

/**
 * The input that one tool has pushed, on its way to the ranks. One piece is written at a time,
 * which keeps the order. A rank that does not read delays none of the tool's other requests.
 */
final class PushedInput {
  private static final int MAX_WAITING = 16 << 20;

  static final String FULL =
      "input is refused, since the ranks may have "
          + (MAX_WAITING >> 20)
          + " MiB of it to read at most";

  /** The memory that is counted for each piece, in addition to its bytes. */
  private static final int OVERHEAD = 1 << 10;

  private final Head head;
  private final Clock clock;

  /** The write of each piece. The first is under way. */
  private final Deque<Runnable> writes = new ArrayDeque<>();

  private long waiting;

  PushedInput(Head head, Clock clock) {
    this.head = head;
    this.clock = clock;
  }

  boolean hasRoomFor(byte[] bytes) {
    return waiting + bytes.length + OVERHEAD <= MAX_WAITING;
  }

  /** {@code done} takes the problems, if any, when each rank has the bytes or never will. */
  void add(List<Target> targets, byte[] bytes, Consumer<List<String>> done) {
    waiting += bytes.length + OVERHEAD;
    List<String> problems = new ArrayList<>();
    Runnable written =
        () -> {
          waiting -= bytes.length + OVERHEAD;
          writes.remove();
          done.accept(problems);
          if (!writes.isEmpty()) {
            writes.element().run();
          }
        };
    writes.add(() -> write(bytes.length == 0 ? List.of() : targets, bytes, problems, written));
    if (writes.size() == 1) {
      writes.element().run();
    }
  }

  private void write(List<Target> targets, byte[] bytes, List<String> problems, Runnable done) {
    int count = targets.stream().mapToInt(target -> readers(target).length).sum();
    Countdown unanswered = new Countdown(count, () -> clock.soon(done));
    Consumer<Inspection> answer =
        inspection -> {
          problems.addAll(inspection.problems());
          unanswered.tick();
        };
    for (Target target : targets) {
      for (int rank : readers(target)) {
        try {
          head.inspector(target.job().job()).send(new InspectRequest.Feed(rank, bytes), answer);
        } catch (JobException e) {
          answer.accept(Inspection.problem("the job has ended"));
        }
      }
    }
  }

  /** The ranks that get the input. If the target is a whole job, only those that read stdin do. */
  private static int[] readers(Target target) {
    Stdin stdin = target.job().spec().streams().stdin();
    return target.ranks().stream()
        .filter(rank -> target.ranks().size() == 1 || stdin.rank() < 0 || stdin.reaches(rank))
        .toArray();
  }
}
