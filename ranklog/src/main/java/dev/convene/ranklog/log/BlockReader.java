package dev.convene.ranklog.log;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.LongStream;

/**
 * Finds each thread's blocks, and checks a block as it reads it. Of a running rank, it gives the
 * records that were there at first.
 */
final class BlockReader {
  private final Path path;
  private final boolean hasChecksums;
  private final SortedMap<Integer, long[]> offsets = new TreeMap<>();

  /** The bytes in use in each thread's last block. Its earlier blocks are full. */
  private final Map<Integer, Integer> usedOfLast = new HashMap<>();

  private final boolean truncated;

  /** {@code written} is where the header says that the last block ends. */
  BlockReader(Path path, int version, long written) throws IOException {
    this.path = path;
    hasChecksums = version > 1;
    try (LogBytes file = new LogBytes(path)) {
      long end = findBlocks(file);
      if (end < written && end + LogFormat.RECORD_BYTES <= file.size()) {
        throw damaged(end, "has no heading");
      }
      truncated = file.size() < written;
      // The calls that were found may use definitions that were added meanwhile.
      if (count(LogFormat.DEFINITIONS) > 0) {
        long last = offsetsOf(LogFormat.DEFINITIONS)[count(LogFormat.DEFINITIONS) - 1];
        usedOfLast.put(
            LogFormat.DEFINITIONS, file.read(last, LogFormat.RECORD_BYTES).getInt(LogFormat.USED));
      }
    }
  }

  boolean isTruncated() {
    return truncated;
  }

  Set<Integer> threads() {
    return offsets.tailMap(0).keySet();
  }

  int count(int thread) {
    return offsetsOf(thread).length;
  }

  /** Reads one of a thread's blocks, and returns where its records end. */
  int read(int thread, int index, ByteBuffer block) throws IOException {
    long offset = offsetsOf(thread)[index];
    long checksum;
    boolean whole;
    try (LogBytes file = new LogBytes(path)) {
      checksum = file.read(offset, LogFormat.RECORD_BYTES).getLong(LogFormat.BLOCK_CHECKSUM);
      whole = file.read(offset, block);
    }
    if (!whole) {
      return endOfRecords(block);
    }
    int used = LogFormat.BLOCK_BYTES;
    if (index == count(thread) - 1) {
      used = hasChecksums ? usedOfLast.getOrDefault(thread, 0) : endOfRecords(block);
    }
    checkRecords(offset, block, used);
    if (hasChecksums) {
      checkSum(offset, block, checksum);
    }
    return used;
  }

  private long findBlocks(LogBytes file) throws IOException {
    Map<Integer, LongStream.Builder> byThread = new HashMap<>();
    ByteBuffer heading = LogBytes.buffer(LogFormat.RECORD_BYTES);
    long at = LogFormat.PREAMBLE_BYTES;
    // The second read has the fields that were written before the kind that the first one saw.
    while (file.read(at, heading)
        && heading.get(LogFormat.KIND) == RecordKind.BLOCK.code
        && file.read(at, heading)) {
      int thread = heading.getInt(LogFormat.PEER);
      byThread.computeIfAbsent(thread, _ -> LongStream.builder()).add(at);
      usedOfLast.put(thread, heading.getInt(LogFormat.USED));
      if (thread < LogFormat.DEFINITIONS
          || (hasChecksums && heading.getLong(LogFormat.OFFSET) != at)) {
        throw damaged(at, "has a wrong heading");
      }
      at += LogFormat.BLOCK_BYTES;
    }
    byThread.forEach((thread, found) -> offsets.put(thread, found.build().toArray()));
    return at;
  }

  /**
   * Only the last record may lack its kind, as a poll does that was merged into the record before
   * it.
   */
  private void checkRecords(long offset, ByteBuffer block, int used) throws DamagedLogException {
    if (used < LogFormat.RECORD_BYTES
        || used > LogFormat.BLOCK_BYTES
        || used % LogFormat.RECORD_BYTES != 0) {
      throw damaged(offset, "has a wrong heading");
    }
    for (int at = LogFormat.RECORD_BYTES; at < used; at += LogFormat.RECORD_BYTES) {
      if (block.get(at + LogFormat.KIND) == 0
          && (at + LogFormat.RECORD_BYTES < used || block.getChar(at + LogFormat.NAME) == 0)) {
        throw DamagedLogException.of(path, "the record at byte " + (offset + at) + " is zeroed");
      }
    }
  }

  private void checkSum(long offset, ByteBuffer block, long stored) throws DamagedLogException {
    int records = Checksum.items(stored);
    if (stored != 0
        && (records >= LogFormat.BLOCK_BYTES / LogFormat.RECORD_BYTES
            || Checksum.ofBlock(block, records) != stored)) {
      throw damaged(offset, "does not match its checksum");
    }
  }

  private static int endOfRecords(ByteBuffer block) {
    int end = LogFormat.BLOCK_BYTES;
    while (end > LogFormat.RECORD_BYTES
        && block.get(end - LogFormat.RECORD_BYTES + LogFormat.KIND) == 0) {
      end -= LogFormat.RECORD_BYTES;
    }
    return end;
  }

  private long[] offsetsOf(int thread) {
    return offsets.getOrDefault(thread, new long[0]);
  }

  private DamagedLogException damaged(long block, String how) {
    return DamagedLogException.of(path, "the block at byte " + block + " " + how);
  }
}
