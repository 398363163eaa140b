package dev.convene.comm;

import dev.convene.comm.memory.Element;

/** The word of a frame's header that says what the frame is: 4 bits, an element and a length. */
final class Shape {
  /** A whole message. */
  static final int EAGER = 0;

  /** The envelope of a message whose sender waits to be asked for the rest. */
  static final int OFFER = 1;

  /** Asks for this many bytes of the offer whose number is the label. */
  static final int ACCEPT = 2;

  /** More of the oldest offer that was accepted. */
  static final int DATA = 3;

  /** Says that eager messages of this cost have been received. */
  static final int CREDIT = 4;

  /** Says which collective the sender has long been waiting in. */
  static final int QUERY = 5;

  /** Says why a communicator's collectives cannot go on. */
  static final int FAULT = 6;

  /** The sender has closed its world. */
  static final int GOODBYE = 7;

  /** Says, in place of more data, why the sender has given up. */
  static final int RETRACT = 8;

  private Shape() {}

  static long of(int kind, Element element, long bytes) {
    return (long) kind << 60 | (long) element.code() << 56 | bytes;
  }

  static int kind(long shape) {
    return (int) (shape >>> 60);
  }

  static Element element(long shape) {
    return Element.ofCode((int) (shape >>> 56) & 7);
  }

  static long bytes(long shape) {
    return shape & ((1L << 56) - 1);
  }

  static long count(long shape) {
    return bytes(shape) >> element(shape).shift;
  }
}
