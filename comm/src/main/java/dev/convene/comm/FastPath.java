package dev.convene.comm;

import dev.convene.comm.link.Frame;
import dev.convene.comm.link.Link;
import dev.convene.comm.memory.Span;

/**
 * Sends or receives a blocking eager message through shared memory without a {@link Transfer}, if
 * nothing is queued before it. Each method does all of the work or none of it. Every other case,
 * and every error, is left to the general path.
 */
final class FastPath {
  /** What {@link #receive} returns if it has received nothing. */
  static final long MISSED = -1;

  /** The data of the next call. The caller sets it. */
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

  /**
   * Spins briefly for a message with exactly this envelope and element type. Returns its element
   * count, or {@link #MISSED}.
   */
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
