package dev.convene.comm;

import dev.convene.comm.memory.Element;

/** The word of a frame's header that says what the frame is: 4 bits, an element and a length. */
final class ControlWord {
  /** A whole message. */
  static final int EAGER = 0;

  /** The envelope of a message whose sender waits to be asked for the rest. */
  static final int REQUEST_TO_SEND = 1;

  /** Asks for this many bytes of the offer whose number is the label. */
  static final int CLEAR_TO_SEND = 2;

  /** More of the oldest offer that was accepted. */
  static final int DATA = 3;

  /** Says that eager messages of this cost have been received. */
  static final int CREDIT = 4;

  /** Says which collective the sender has long been waiting in. */
  static final int COLLECTIVE_QUERY = 5;

  /** Says why a communicator's collectives cannot go on. */
  static final int COLLECTIVE_FAILURE = 6;

  /** The sender has closed its world. */
  static final int CLOSE = 7;

  /** Says, in place of more data, why the sender has given up. */
  static final int ABORT_SEND = 8;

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
    return control & ((1L << 56) - 1);
  }

  static long count(long control) {
    return bytes(control) >> element(control).shift;
  }
}
