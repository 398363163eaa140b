package dev.convene.comm;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.CommException.Reason;
import dev.convene.comm.memory.Element;
import dev.convene.comm.memory.Span;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A send, a receive or a probe under way. Blocking calls use the same objects again and again. */
final class Transfer extends Chain.Item<Transfer> implements Goal {
  private static final long REVIEW_NANOS = 1_000_000_000;
  private static final int LARGEST_ARRAY = Integer.MAX_VALUE - 8;

  final Span data = new Span();
  long context;

  /** The tag, or a collective's {@link Signature}. */
  long label;

  /** A collective's size. */
  long total;

  /** For a send, what it is; for a receive, what it has matched. */
  long shape;

  /** Null while a receive is from any source. */
  @Nullable Peer peer;

  /** The rank that a receive names, as the program gave it. */
  int source;

  /** Those whom a receive from any source waits for. */
  @Nullable Group sources;

  @Nullable Team team;
  @Nullable Fold fold;

  /** Whether a receive takes a message of any length, into {@link #whole}. */
  boolean elastic;

  byte @Nullable [] whole;

  /** The place of a posted receive among all, or the number of an offer. */
  long number;

  long moved;
  boolean done;
  @Nullable Fault fault;

  private final Engine engine;
  private long nextReview;

  Transfer(Engine engine) {
    this.engine = engine;
  }

  boolean matches(long messageContext, long messageLabel) {
    // A collective takes the next message whatever it is, so that a wrong one is seen.
    return context == messageContext
        && (label == messageLabel || label == PointToPoint.ANY_TAG || team != null);
  }

  /** Takes on a message's envelope. If the message does not suit, its data will be dropped. */
  void meet(Peer sender, long messageLabel, long messageShape, long messageTotal) {
    if (peer == null) {
      peer = sender;
    }
    shape = messageShape;
    if (team != null) {
      fault = team.check(this, messageLabel, messageTotal);
      return;
    }
    label = messageLabel;
    long bytes = Shape.bytes(shape);
    if (elastic && bytes <= LARGEST_ARRAY) {
      whole = new byte[(int) bytes];
      data.aimAtArray(whole, Element.BYTE, 0, bytes);
    }
    if (bytes > data.bytes() || (bytes > 0 && Shape.element(shape) != data.element())) {
      fault = misfit(sender);
    }
  }

  /** Takes the next bytes of the message. */
  void deliver(MemorySegment memory, long at, long bytes) {
    if (fault == null && bytes > 0) {
      if (fold == null) {
        data.copyFrom(moved, memory, at, bytes);
      } else {
        fold.accept(data, moved, memory, at, bytes);
      }
    }
    moved += bytes;
  }

  void finish() {
    done = true;
    engine.progress.wakeWaiters();
  }

  void fail(Fault why) {
    if (fault == null) {
      fault = why;
    }
    finish();
  }

  static void failAll(Chain<Transfer> transfers, Fault why) {
    for (Transfer transfer = transfers.poll(); transfer != null; transfer = transfers.poll()) {
      transfer.fail(why);
    }
  }

  /** Makes one that ended well ready for another use. */
  void reset() {
    data.clear();
    peer = null;
    sources = null;
    team = null;
    fold = null;
    whole = null;
    elastic = false;
    done = false;
    total = 0;
    moved = 0;
    nextReview = 0;
  }

  @Override
  public boolean isMet() {
    return done;
  }

  @Override
  public @Nullable Peer focus() {
    return peer;
  }

  @Override
  public void review(long now) {
    boolean due = nextReview != 0 && now - nextReview >= 0;
    if (due || nextReview == 0) {
      nextReview = now + REVIEW_NANOS;
    }
    Fault hopeless = null;
    if (team != null) {
      hopeless = team.review(requireNonNull(peer), due);
    } else if (due && peer == null && !done) {
      hopeless = requireNonNull(sources).review();
    }
    if (hopeless != null) {
      engine.abandon(this, hopeless);
    }
  }

  /** Bytes have no type, so they go with any. */
  private @Nullable Fault misfit(Peer sender) {
    Element sent = Shape.element(shape);
    Element wanted = data.element();
    long bytes = Shape.bytes(shape);
    Reason reason;
    if (sent != wanted && sent != Element.BYTE && wanted != Element.BYTE) {
      reason = Reason.MISMATCH;
    } else if (bytes > data.bytes()) {
      reason = Reason.TOO_LONG;
    } else if (bytes % (1 << wanted.shift) != 0) {
      reason = Reason.MISMATCH;
    } else {
      return null;
    }
    return new Fault(
        reason,
        "%s sent %s with tag %d, but %s has room for %s"
            .formatted(
                sender,
                sent.amount(Shape.count(shape)),
                label,
                engine.self(),
                wanted.amount(elastic ? LARGEST_ARRAY : data.count())));
  }
}
