package dev.convene.comm;

import dev.convene.comm.link.Frame;
import dev.convene.comm.link.Link;
import dev.convene.comm.memory.Span;

/**
 * Moves the commonest message without a {@link Transfer}: a short one, through shared memory, with
 * nothing queued before it. Each method does all of the work or none, so that every other case, and
 * every error, is left to the long way.
 */
final class FastPath {
  /** What {@link #receive} gives if it has not. */
  static final long MISSED = -1;

  /** The caller aims it before each call. */
  final Span data = new Span();

  private final ProgressEngine progress;
  private final Matcher matcher;
  private final Frame frame = new Frame();

  FastPath(ProgressEngine progress, Matcher matcher) {
    this.progress = progress;
    this.matcher = matcher;
  }

  boolean send(Peer to, long contextId, long tag, long collectiveCount) {
    Link link = to.link;
    boolean sent =
        link != null
            && !link.isRemote()
            && to.outbox.trySendEager(link, data, contextId, tag, collectiveCount);
    data.clear();
    return sent;
  }

  /** Waits a moment for a message with just this envelope and type, and gives its elements. */
  long receive(Peer source, long contextId, long tag, long collectiveCount) {
    Link link = source.link;
    long count = MISSED;
    if (link != null
        && !link.isRemote()
        && matcher.hasEmptyQueues(source)
        && source.outbox.isDrained()
        && progress.spinForFrame(link, frame)
        && matches(contextId, tag, collectiveCount)) {
      if (frame.size > 0) {
        data.copyFrom(0, link.memory(), frame.payload, frame.size);
      }
      link.consume(frame);
      source.outbox.oweCredit(frame.size);
      source.outbox.writeReplies(link);
      count = frame.size >> data.element().shift;
    }
    data.clear();
    return count;
  }

  private boolean matches(long contextId, long tag, long collectiveCount) {
    return frame.contextId == contextId
        && frame.tag == tag
        && frame.collectiveCount == collectiveCount
        && frame.control == ControlWord.of(ControlWord.EAGER, data.element(), frame.size)
        && frame.size <= data.bytes();
  }
}
