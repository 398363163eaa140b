package dev.convene.ranklog.log;

/** Where things are in a log, in bytes. All numbers are little-endian. */
final class LogFormat {
  /** "CONVLOG\n". */
  static final long MAGIC = 0x0a474f4c564e4f43L;

  static final int CURRENT_VERSION = 1;

  // The header.
  static final int VERSION = 8;
  static final int RANK = 12;
  static final int SIZE = 16;
  static final int PID = 20;
  static final int ORIGIN = 24;
  static final int ORIGIN_TIME = 32;
  static final int NANOSECONDS_PER_TICK = 40;
  static final int FINALIZED = 48;
  static final int STOPPED = 56;
  static final int STOP_REASON = 64;
  static final int MISSING_DATA = 68;
  static final int LENGTH = 72;
  static final int JOB = 256;
  static final int HOST = 512;
  static final int PROGRAM = 768;
  static final int LIBRARY = 1024;
  static final int TEXT_BYTES = 256;

  // The table of names, and an entry of it.
  static final int NAMES = 4096;
  static final int NAME_COUNT = 512;
  static final int NAME_BYTES = 128;
  static final int TOTAL_COUNT = 0;
  static final int TOTAL_TICKS = 8;
  static final int TOTAL_BYTES = 16;
  static final int CATEGORY = 24;
  static final int TEXT = 25;

  static final int OVERFLOW_CALLS = NAMES + NAME_COUNT * NAME_BYTES;
  static final int OVERFLOW_CALL_COUNT = 256;

  // A record.
  static final int START = 0;
  static final int END = 8;
  static final int BYTES = 16;
  static final int PEER = 24;
  static final int TAG = 28;
  static final int COMM = 32;
  static final int NAME = 36;
  static final int KIND = 38;
  static final int PART = 39;
  static final int RECORD_BYTES = 40;
  static final int LABEL_BYTES = 32;

  static final int BLOCK_BYTES = 512 * RECORD_BYTES;
  static final int PREAMBLE_BYTES = 4 * BLOCK_BYTES;

  /** The ticks that one record of fruitless calls may span. */
  static final int MAX_POLLS_TICKS = 1 << 20;

  /** The lane of the blocks that describe communicators. */
  static final int DEFINITIONS = -1;

  // Why a log stopped.
  static final int AT_LIMIT = 1;
  static final int DISK_FULL = 2;

  private LogFormat() {}
}
