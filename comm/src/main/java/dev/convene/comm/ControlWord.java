package dev.convene.comm;

import dev.convene.comm.memory.Element;

/**
 * The word of a frame's header that says what the frame is. From the top, it has 4 bits for the
 * kind, 4 for the element type and 56 for a number of bytes. {@link Outbox} gives the order of the
 * frames.
 */
final class ControlWord {
  /** An envelope and all of its data. */
  static final int EAGER = 0;

  /** The envelope of a rendezvous message. */
  static final int REQUEST_TO_SEND = 1;

  /** Asks for this many bytes of a rendezvous message. The tag is the rendezvous id. */
  static final int CLEAR_TO_SEND = 2;

  /** The next bytes of the oldest unfinished message that got a clear-to-send. */
  static final int DATA = 3;

  /** Returns this much credit to the sender of eager messages. */
  static final int CREDIT = 4;

  /** The sender has waited long in a collective. The tag is that call's signature. */
  static final int COLLECTIVE_QUERY = 5;

  /** The answer to a query, if the communicator's collectives have failed. The payload says why. */
  static final int COLLECTIVE_FAILURE = 6;

  /** The sender has closed its world. */
  static final int CLOSE = 7;

  /** Replaces the remaining data of a rendezvous send that has failed. The payload says why. */
  static final int ABORT_SEND = 8;

  static final long MAX_BYTES = (1L << 56) - 1;

  private ControlWord() {}

  static long of(int kind, Element element, long bytes) {
    return (long) kind << 60 | (long) element.code() << 56 | bytes;
  }

  static int kind(long control) {
    return (int) (control >>> 60);
  }

  static Element element(long control) {
    return Element.ofCode((int) (control >>> 56) & 7);
  }

  static long bytes(long control) {
    return control & MAX_BYTES;
  }

  static long count(long control) {
    return bytes(control) >> element(control).shift;
  }
}
