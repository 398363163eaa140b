package dev.convene.ranklog.log;

import org.jspecify.annotations.Nullable;

/** The kind of a record. The codes are those of {@code enum kind} in the interposer's log.h. */
public enum RecordKind {
  /** The record was never written. This ends a block. */
  NONE(0),
  /** A call that concerns no other rank. */
  CALL(1),
  /** A send, which took place at the call's start. */
  SEND(2),
  /** A receive, which was complete at the call's end. */
  RECEIVE(3),
  /** A probe that found a message, and did not receive it. */
  PROBE(4),
  /** A failed poll: a test or a non-blocking probe that found nothing. */
  POLL(5),
  /** A blocking collective. Its tag is its sequence number in its communicator. */
  COLLECTIVE(6),
  /** The start of a non-blocking collective. */
  BEGIN(7),
  /** The completion of a non-blocking collective. */
  FINISH(8),
  /** The completion of a non-blocking send. */
  SENT(9),
  /** A region of code that the program has named. Calls and other regions nest inside it. */
  REGION(10),
  /** Consecutive failed polls. Its tag counts them, and its bytes are the ticks between them. */
  POLLS(11),
  /** The heading of a block. Its peer is the thread's number. */
  BLOCK(16),
  /** A new communicator. The MEMBERS records before it list its members. */
  DEFINE(17),
  /** A range of a new communicator's members. */
  MEMBERS(18),
  /** 32 bytes of a communicator's name. */
  LABEL(19),
  /** 32 bytes of the text of the next CODE or SITE record. */
  TEXT(20),
  /** A file that has call sites. */
  CODE(21),
  /** A call site: a place from which the program makes one call of MPI. */
  SITE(22);

  private static final @Nullable RecordKind[] BY_CODE = new RecordKind[256];

  static {
    for (RecordKind kind : values()) {
      BY_CODE[kind.code] = kind;
    }
  }

  final byte code;

  RecordKind(int code) {
    this.code = (byte) code;
  }

  /** The kind with this code, or null if the format has none. */
  static @Nullable RecordKind of(byte code) {
    return BY_CODE[code & 0xff];
  }
}
