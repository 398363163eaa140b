package dev.convene.ranklog.log;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a rank's log, whether the rank finalized, was killed or is still running. */
public final class LogFile {
  private static final Pattern NAME = Pattern.compile(".+\\.\\d+\\.\\d+\\.log");

  /** An entry of the name table: a call or a region, with its totals since the log became full. */
  public record NameEntry(String text, CallCategory category, long count, long ticks, long bytes) {}

  /** A call that started after the log became full, and never returned. */
  public record OverflowCall(
      int thread, int name, int comm, int peer, long start, @Nullable CallSite site) {}

  private final Path path;
  private final LogHeader header;
  private final List<NameEntry> names;
  private final List<OverflowCall> overflowCalls;
  private final BlockReader blocks;
  private final CallSites sites = new CallSites();

  private LogFile(Path path, PreambleReader preamble) throws IOException {
    this.path = path;
    header = preamble.header();
    names = preamble.names();
    blocks = new BlockReader(path, preamble.version(), preamble.length());
    sites.read(this);
    overflowCalls = preamble.overflowCalls(sites);
  }

  /** Opens a log. The result is empty if the rank had no disk space or memory to start it. */
  public static Optional<LogFile> open(Path path) throws IOException {
    PreambleReader preamble = new PreambleReader(path);
    return preamble.isBegun() ? Optional.of(new LogFile(path, preamble)) : Optional.empty();
  }

  /** Whether a file is named JOB.RANK.PID.log. */
  public static boolean hasLogName(Path file) {
    return NAME.matcher(file.getFileName().toString()).matches() && Files.isRegularFile(file);
  }

  /**
   * Whether a file starts with the magic number, or with zeros as a log that was not started does.
   */
  public static boolean hasLogMagic(Path file) throws IOException {
    try (LogBytes bytes = new LogBytes(file)) {
      long magic = bytes.read(0, Long.BYTES).getLong(0);
      return magic == LogFormat.MAGIC || magic == 0;
    }
  }

  Path path() {
    return path;
  }

  public LogHeader header() {
    return header;
  }

  /** The name table. Records refer to its entries by index. */
  public List<NameEntry> names() {
    return names;
  }

  public List<OverflowCall> overflowCalls() {
    return overflowCalls;
  }

  /** Whether the file is shorter than the rank made it. */
  public boolean isTruncated() {
    return blocks.isTruncated();
  }

  /** The threads that made calls, by their numbers. */
  public Set<Integer> threads() {
    return blocks.threads();
  }

  public RecordCursor calls(int thread) {
    return new RecordCursor(this, thread, 0);
  }

  /** The latest time in the log, in ticks. */
  public long lastTicks() throws IOException {
    long last =
        Math.max(
            header.origin(), isTruncated() ? 0 : Math.max(header.stopped(), header.finalized()));
    for (int thread : threads()) {
      RecordCursor cursor = new RecordCursor(this, thread, Math.max(0, blocks.count(thread) - 2));
      while (cursor.advance()) {
        last = Math.max(last, Math.max(cursor.start(), cursor.end()));
      }
    }
    return overflowCalls.stream().mapToLong(OverflowCall::start).reduce(last, Math::max);
  }

  /** An exception that rejects this log. Its message is the path, followed by the reason. */
  public DamagedLogException unusable(String reason) {
    return new DamagedLogException(path, reason);
  }

  public DamagedLogException damaged(String how) {
    return DamagedLogException.of(path, how);
  }

  BlockReader blocks() {
    return blocks;
  }

  CallSites sites() {
    return sites;
  }
}
