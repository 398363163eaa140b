package dev.convene.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.DamagedLogException;
import dev.convene.ranklog.log.LogFile;
import dev.convene.ranklog.log.RecordCursor;
import dev.convene.ranklog.log.RecordKind;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Damage inside a log of version 2 is found, and a log that is only unfinished is not taken for
 * damaged.
 */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LogDamageTest {
  private static final int PAGE = 4096;
  private static final int RECORD = 40;
  private static final int BLOCK = 512 * RECORD;
  private static final int CALLS = 5 * BLOCK;

  @ParameterizedTest
  @ValueSource(strings = {"pattern", "jvm", "polls", "stuck", "killed"})
  void everyPageThatIsZeroedIsFound(String job, @TempDir Path root) throws IOException {
    StoredLogsTest.unpack("version2.zip", root);
    Path log = logOf(new TraceFolder(root.resolve(job)), 0);
    byte[] whole = Files.readAllBytes(log);
    byte[] zeros = new byte[PAGE];
    int pages = 0;
    for (int at = 0; at < whole.length; at += PAGE) {
      byte[] page = Arrays.copyOfRange(whole, at, at + PAGE);
      if (!Arrays.equals(page, zeros)) {
        assertFound(log, at, zeros, page);
        pages++;
      }
    }

    assertThat(pages).isGreaterThan(7);
    assertThat(countCalls(log)).isPositive();
  }

  @ParameterizedTest
  @ValueSource(strings = {"pattern", "jvm"})
  void aFlippedBitInTheClockOrInACallIsFound(String job, @TempDir Path root) throws IOException {
    StoredLogsTest.unpack("version2.zip", root);
    Path log = logOf(new TraceFolder(root.resolve(job)), 0);
    byte[] whole = Files.readAllBytes(log);
    for (int from : new int[] {12, CALLS + RECORD, CALLS + 40 * RECORD}) {
      for (int at = from; at < from + RECORD; at++) {
        assertFound(log, at, new byte[] {(byte) (whole[at] ^ 1 << at % 8)}, new byte[] {whole[at]});
      }
    }
  }

  /** Without rank 1, rank 2 would seem to be the cause of the delay that it only passes on. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void nobodyIsBlamedForADamagedOrTruncatedLog(boolean truncated, @TempDir Path root)
      throws IOException {
    TraceFolder folder = new TraceFolder(root);
    for (int rank = 0; rank < 4; rank++) {
      ScriptedRank script = new ScriptedRank(folder, rank, 4, "host");
      for (int round = 0; round < 300; round++) {
        long start = 100L * round;
        if (rank > 0) {
          script.receive(start, start + 90 + rank, rank - 1);
        }
        if (rank < 3) {
          script.send(start + 90 + rank, start + 90 + rank, rank + 1);
        }
      }
      script.end(30_000);
    }
    assertThat(analyze(folder).headlines().get(1)).startsWith("the others wait for rank 0");

    Path log = logOf(folder, 1);
    if (truncated) {
      try (var file = new RandomAccessFile(log.toFile(), "rw")) {
        file.setLength(CALLS + PAGE);
      }
    } else {
      write(log, CALLS + PAGE, new byte[PAGE]);
    }

    TraceFolder.Conclusions conclusions = analyze(folder);
    assertThat(conclusions.notes())
        .containsExactly(
            truncated
                ? "rank 1 left a log that has since been cut short, so later calls are missing"
                : log + " is damaged: the record at byte 106480 is zeroed; it is left out");
    assertThat(conclusions.headlines().get(1))
        .startsWith("no rank is named as slow: a log is damaged");
    assertThat(root.resolve("summary.json")).content().doesNotContain("waitedFor");
  }

  /** A region's end, and a call's own record, are written after later blocks have begun. */
  @ParameterizedTest
  @ValueSource(ints = {128 << 10, 1 << 20})
  void aLogIsWholeAtEveryStepOfACallThatSpansBlocks(int limit, @TempDir Path root)
      throws IOException {
    TraceFolder folder = new TraceFolder(root);
    ScriptedRank rank = new ScriptedRank(folder, "job", 0, 1, "host", limit);
    Path log = logOf(folder, 0);
    int name = rank.log.name("MPI_Waitall", CallCategory.WAIT);
    Runnable region = rank.writer.beginRegion(rank.log.name("all", CallCategory.REGION));
    rank.at(1).writer.enter(name);
    for (int part = 0; part < 1100; part++) {
      rank.writer.addPart(name, RecordKind.RECEIVE, 1, 0, 0, 8);
    }
    assertThat(countCalls(log)).isEqualTo(2);
    rank.at(2).writer.leave(0, call -> rank.log.site(call, "App.java", 3, "App.main"));
    assertThat(countCalls(log)).isEqualTo(2);
    region.run();
    assertThat(countCalls(log)).isEqualTo(2);

    assertFound(log, CALLS + 2 * RECORD + 8, new byte[] {1, 2, 3}, new byte[3]);
  }

  @Test
  void aLogThatIsBeingWrittenIsNeverTakenForDamaged(@TempDir Path root) throws IOException {
    TraceFolder folder = new TraceFolder(root);
    ScriptedRank rank = new ScriptedRank(folder, 0, 1, "host");
    Path log = logOf(folder, 0);
    CompletableFuture<Void> writing =
        CompletableFuture.runAsync(
            () -> {
              for (int round = 0; round < 5000; round++) {
                rank.poll(2L * round, 2L * round + 1, 0).send(2L * round + 1, 2L * round + 2, 0);
              }
            });
    while (!writing.isDone()) {
      countCalls(log);
    }
    writing.join();

    assertThat(countCalls(log)).isEqualTo(5000 * 251);
  }

  private static void assertFound(Path log, int at, byte[] damage, byte[] original)
      throws IOException {
    write(log, at, damage);
    assertThatExceptionOfType(DamagedLogException.class)
        .as("at byte %d", at)
        .isThrownBy(() -> countCalls(log))
        .withMessageStartingWith(log + " is damaged: ");
    write(log, at, original);
  }

  private static long countCalls(Path path) throws IOException {
    LogFile log = LogFile.open(path).orElseThrow();
    long calls = 0;
    for (int thread : log.threads()) {
      for (RecordCursor cursor = log.calls(thread); cursor.advance(); ) {
        calls += cursor.isPart() ? 0 : cursor.count();
      }
    }
    return calls;
  }

  private static void write(Path log, int at, byte[] bytes) throws IOException {
    try (var file = new RandomAccessFile(log.toFile(), "rw")) {
      file.seek(at);
      file.write(bytes);
    }
  }

  private static TraceFolder.Conclusions analyze(TraceFolder folder) throws IOException {
    return folder.analyze(Duration.ZERO, Duration.ofDays(1));
  }

  private static Path logOf(TraceFolder folder, int rank) throws IOException {
    try (Stream<Path> logs = Files.list(folder.logs())) {
      return logs.filter(log -> log.toString().matches(".*\\." + rank + "\\.\\d+\\.log"))
          .findFirst()
          .orElseThrow();
    }
  }
}
