package dev.convene.ranklog.log;

import java.util.Arrays;

/** What a record says. */
public enum RecordKind {
  /** The place was never written, or by a writer that this reader does not know. */
  NONE(0),
  /** A call that concerns no other rank. */
  CALL(1),
  /** A message left at the call's start. */
  SEND(2),
  /** A message had arrived by the call's end. */
  RECEIVE(3),
  /** A message was seen and left where it was. */
  PROBE(4),
  /** A test or a probe found nothing. */
  POLL(5),
  /** A whole collective. Its tag is its number in its communicator. */
  COLLECTIVE(6),
  /** A non-blocking collective was begun. */
  BEGIN(7),
  /** A non-blocking collective was finished. */
  FINISH(8),
  /** A non-blocking send was waited for. */
  SENT(9),
  /** A part of the program that it has named itself. Calls and other regions lie within it. */
  REGION(10),
  /**
   * A quick run of fruitless calls. Its tag counts them, and its bytes are the ticks between them.
   */
  POLLS(11),
  BLOCK(16),
  DEFINE(17),
  MEMBERS(18),
  LABEL(19);

  private static final RecordKind[] BY_CODE = new RecordKind[256];

  static {
    Arrays.fill(BY_CODE, NONE);
    for (RecordKind kind : values()) {
      BY_CODE[kind.code] = kind;
    }
  }

  final byte code;

  RecordKind(int code) {
    this.code = (byte) code;
  }

  static RecordKind of(byte code) {
    return BY_CODE[code & 0xff];
  }
}
