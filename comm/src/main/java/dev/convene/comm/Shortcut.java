package dev.convene.comm;

import dev.convene.comm.link.Frame;
import dev.convene.comm.link.Link;
import dev.convene.comm.memory.Span;

/**
 * Moves the commonest message without a {@link Transfer}: a short one, through shared memory, with
 * nothing queued before it. Each method does all of the work or none, so that every other case, and
 * every error, is left to the long way.
 */
final class Shortcut {
  /** What {@link #receive} gives if it has not. */
  static final long MISSED = -1;

  /** The caller aims it before each call. */
  final Span data = new Span();

  private final Progress progress;
  private final Matcher matcher;
  private final Frame frame = new Frame();

  Shortcut(Progress progress, Matcher matcher) {
    this.progress = progress;
    this.matcher = matcher;
  }

  boolean send(Peer to, long context, long label, long total) {
    Link link = to.link;
    boolean sent =
        link != null && !link.isRemote() && to.outbox.sendAtOnce(link, data, context, label, total);
    data.clear();
    return sent;
  }

  /** Waits a moment for a message with just this envelope and type, and gives its elements. */
  long receive(Peer source, long context, long label, long total) {
    Link link = source.link;
    long count = MISSED;
    if (link != null
        && !link.isRemote()
        && matcher.hasNothingFor(source)
        && source.outbox.isDrained()
        && progress.glance(link, frame)
        && fits(context, label, total)) {
      if (frame.size > 0) {
        data.copyFrom(0, link.memory(), frame.payload, frame.size);
      }
      link.consume(frame);
      source.outbox.owe(frame.size);
      source.outbox.answer(link);
      count = frame.size >> data.element().shift;
    }
    data.clear();
    return count;
  }

  private boolean fits(long context, long label, long total) {
    return frame.context == context
        && frame.label == label
        && frame.total == total
        && frame.shape == Shape.of(Shape.EAGER, data.element(), frame.size)
        && frame.size <= data.bytes();
  }
}
