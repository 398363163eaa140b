package dev.convene.comm;

import dev.convene.comm.NonBlockingCollective.Step;
import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Stores the steps of a non-blocking collective. Each step gets spans of its own, since an
 * algorithm sets its spans again for the next step.
 */
final class ScheduleRecorder extends Schedule {
  /** What runs the steps. */
  final CollectiveCall runner;

  final Queue<Step> steps = new ArrayDeque<>();

  ScheduleRecorder(CollectiveContext context) {
    super(context.rank, context.size);
    runner = new CollectiveCall(context);
  }

  /** This step runs at once, because ranks number their collectives in the order of the calls. */
  @Override
  void begin(ApiCall call, @Nullable Op op, Element element, long count, int root) {
    runner.begin(call, op, element, count, root);
  }

  @Override
  void send(Span data, long from, long count, int to) {
    Span part = part(data, from, count);
    steps.add(new Step(part, part, () -> runner.send(part, 0, count, to)));
  }

  @Override
  void receive(Span data, long from, long count, int source) {
    Span part = part(data, from, count);
    steps.add(new Step(part, part, () -> runner.receive(part, 0, count, source)));
  }

  @Override
  void receiveAndReduce(Span data, long from, long count, int source) {
    Span part = part(data, from, count);
    steps.add(new Step(part, part, () -> runner.receiveAndReduce(part, 0, count, source)));
  }

  @Override
  void reduce(Span data, Span theirs, int source) {
    Span target = part(data, 0, data.count());
    Span operand = part(theirs, 0, theirs.count());
    steps.add(new Step(operand, target, () -> runner.reduce(target, operand, source)));
  }

  @Override
  void copy(Span source, long from, Span target, long to, long count) {
    Span read = part(source, from, count);
    Span written = part(target, to, count);
    steps.add(new Step(read, written, () -> runner.copy(read, 0, written, 0, count)));
  }

  @Override
  void await() {
    steps.add(NonBlockingCollective.END_OF_ROUND);
  }

  private static Span part(Span data, long from, long count) {
    return new Span().wrapRange(data, from, count);
  }
}
