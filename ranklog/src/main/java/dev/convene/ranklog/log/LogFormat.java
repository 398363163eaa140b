package dev.convene.ranklog.log;

/**
 * The offsets and sizes of a rank's log, in bytes. docs/tracing.md describes each field.
 *
 * <pre>
 * preamble  header | name table | one overflow record for each thread
 * block     heading | 511 records
 * block     ...
 * </pre>
 *
 * <p>A block holds either one thread's calls or the rank's definitions of communicators and call
 * sites. Blocks are appended as threads need them, so the blocks of different threads interleave.
 *
 * <p>Invariants, which let a reader use the log of a rank that was killed or is still running:
 *
 * <ul>
 *   <li>The magic number is written after the rest of the header.
 *   <li>A record's kind is written after its other fields. Kind 0 ends a block.
 *   <li>A call is written when it starts, and its end is 0 until it returns.
 *   <li>{@link #LENGTH} is updated after a new block's heading. A shorter file has been truncated.
 *   <li>A heading's {@link #USED} is updated after each new record, and never falls.
 *   <li>A checksum is written after what it covers, and that never changes again. Only the final
 *       checksum is taken back, before a new session changes the header.
 *   <li>When the log is full, each thread writes its current call to its overflow record, and adds
 *       finished calls to the totals in the name table.
 * </ul>
 *
 * <p>Caveats: all numbers are little-endian. The interposer declares the same format in log.h and
 * log.c. Every later release must read every version, so any change needs a new version number.
 */
final class LogFormat {
  /** "CONVLOG\n". */
  static final long MAGIC = 0x0a474f4c564e4f43L;

  static final int CURRENT_VERSION = 2;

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
  static final int NAMES_CHECKSUM = 80;
  static final int FINAL_CHECKSUM = 88;
  static final int JOB = 256;
  static final int HOST = 512;
  static final int PROGRAM = 768;
  static final int LIBRARY = 1024;
  static final int TEXT_BYTES = 256;

  // The name table, and the fields of one entry.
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

  // The fields of a heading, from version 2 on.
  static final int BLOCK_CHECKSUM = START;
  static final int OFFSET = BYTES;
  static final int USED = TAG;

  /** A record's name from this value on is the number of a call site. */
  static final int FIRST_SITE = NAME_COUNT;

  static final int BLOCK_BYTES = 512 * RECORD_BYTES;
  static final int PREAMBLE_BYTES = 4 * BLOCK_BYTES;

  /** The most ticks that one POLLS record may span. */
  static final int MAX_POLLS_TICKS = 1 << 20;

  /** The thread number in the headings of the blocks that define communicators and call sites. */
  static final int DEFINITIONS = -1;

  // The values of STOP_REASON.
  static final int AT_LIMIT = 1;
  static final int DISK_FULL = 2;

  private LogFormat() {}
}
