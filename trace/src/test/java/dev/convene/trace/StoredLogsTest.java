package dev.convene.trace;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Logs that real jobs left in each version of the format, whole and damaged. Every later release
 * must read them, so {@code version1.zip} and {@code version2.zip} are never made again. The jobs
 * of version 2 are in the folder {@code 2}.
 *
 * <ul>
 *   <li>pattern: the known pattern in C, on two hosts
 *   <li>jvm: the same from JVM ranks, with regions
 *   <li>spawn: two ranks that spawn three
 *   <li>variety: requests of all kinds, collectives, files and windows
 *   <li>polls: runs of failed probes
 *   <li>stuck: three ranks that filled their logs, hung, and were ended by a time limit
 *   <li>killed, from version 2: the same ranks with room in their logs
 *   <li>fortran, sessions, from version 2: mpi_f08 on MPICH, and sessions on Open MPI
 * </ul>
 */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class StoredLogsTest {
  private static final int BLOCK = 20_480;
  private static final int DEFINITIONS = 4 * BLOCK;
  private static final int CALLS = 5 * BLOCK;

  private Path root;

  @BeforeEach
  void unpackAll(@TempDir Path path) throws IOException {
    root = path;
    unpack("version1.zip", root);
    unpack("version2.zip", root.resolve("2"));
  }

  static void unpack(String archive, Path into) throws IOException {
    try (var zip =
        new ZipInputStream(requireNonNull(StoredLogsTest.class.getResourceAsStream(archive)))) {
      for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
        Files.createDirectories(requireNonNull(into.resolve(entry.getName()).getParent()));
        Files.copy(zip, into.resolve(entry.getName()));
      }
    }
  }

  /**
   * expected.json holds what the release that wrote them read from the logs, without the waiting
   * times.
   */
  @ParameterizedTest
  @CsvSource({
    "pattern, 66",
    "jvm, 66",
    "spawn, 1",
    "variety, 6",
    "polls, 0",
    "stuck, 0",
    "2/pattern, 66",
    "2/jvm, 66",
    "2/polls, 0",
    "2/stuck, 381",
    "2/killed, 1200",
    "2/fortran, 6",
    "2/sessions, 2"
  })
  void theyOpenWhole(String job, int messages) throws IOException {
    analyze(job);

    JsonNode expected = read(job + "/expected.json");
    assertThat(expected.get("calls")).isNotEmpty();
    for (String key :
        List.of(
            "commandLine",
            "rankCount",
            "calls",
            "regions",
            "openCalls",
            "messages",
            "communicators")) {
      assertThat(read(job + "/summary.json").get(key)).as(key).isEqualTo(expected.get(key));
    }
    assertThat(read(job + "/trace.json").findValuesAsText("ph"))
        .filteredOn("f"::equals)
        .hasSize(messages);
  }

  @Test
  void version1HasNoLinesAndVersion2Has() throws IOException {
    assertThat(analyze("jvm").headlines().get(2)).endsWith("; no line was recorded");
    assertThat(analyze("2/jvm").headlines().get(2))
        .containsPattern("MPI_\\w+ at PatternRank.java:\\d+");
    assertThat(analyze("2/pattern").headlines().get(2))
        .endsWith("/pattern is gone, or is not on this host");
  }

  @Test
  void zerosBeforeLaterRecordsAreFoundInVersion1Too() throws IOException {
    try (var file = new RandomAccessFile(logOf("pattern", 1).toFile(), "rw")) {
      file.seek(CALLS + 400);
      file.write(new byte[400]);
    }

    assertThat(analyze("pattern").notes().getFirst())
        .contains("is damaged: the record at byte 102800 is zeroed");
  }

  @ParameterizedTest
  @CsvSource({
    "0, is not a rank's log",
    "8, is a log of version 99",
    "12, it is of rank 99 of 4",
    "16, is of a world of 99",
    "81998, a call is among the communicators"
  })
  void aDamagedLogIsNamedAndTheOthersAreShown(int place, String fault) throws IOException {
    Path log = logOf("pattern", 1);
    byte[] bytes = Files.readAllBytes(log);
    bytes[place] = (byte) (place < DEFINITIONS ? 99 : 1);
    Files.write(log, bytes);

    assertThat(analyze("pattern").notes().getFirst()).startsWith(log.toString()).contains(fault);
    assertThat(read("pattern/summary.json").get("ranks").findValuesAsText("rank"))
        .containsExactly("0", "2", "3");
  }

  @ParameterizedTest
  @CsvSource({
    "99, a record has the unknown kind 99",
    "17, a record of kind DEFINE is in the place of a call"
  })
  void aLogWithAWrongKindAmongItsCallsIsNamedAndLeftOut(byte kind, String fault)
      throws IOException {
    Path log = logOf("pattern", 1);
    byte[] bytes = Files.readAllBytes(log);
    bytes[CALLS + 5 * 40 + 38] = kind;
    Files.write(log, bytes);

    assertThat(analyze("pattern").notes().getFirst()).startsWith(log.toString()).contains(fault);
    assertThat(read("pattern/summary.json").get("ranks").findValuesAsText("rank"))
        .containsExactly("0", "2", "3");
  }

  @ParameterizedTest
  @ValueSource(ints = {5, 100, 5000, DEFINITIONS, CALLS, CALLS + 410})
  void aCutLogIsNamedWhereverItEnds(int length) throws IOException {
    try (var file = new RandomAccessFile(logOf("pattern", 1).toFile(), "rw")) {
      file.setLength(length);
    }

    assertThat(analyze("pattern").notes())
        .last()
        .asString()
        .startsWith(
            length < DEFINITIONS
                ? "rank 1 left no usable log"
                : "rank 1 left a log that has since been cut");
    assertThat(read("pattern/summary.json").get("rankCount").asInt()).isEqualTo(4);
  }

  @Test
  void withNoUsableLogTheReasonIsTheError() throws IOException {
    for (int rank = 0; rank < 2; rank++) {
      Files.writeString(logOf("variety", rank), "something else");
    }

    assertThatIOException()
        .isThrownBy(() -> analyze("variety"))
        .withMessageEndingWith("is not a rank's log; it and 1 other log are left out");
  }

  @ParameterizedTest
  @ValueSource(strings = {"pattern", "spawn", "2/pattern"})
  void noDamageToOneLogCostsTheReport(String job) throws IOException {
    Path log = logOf(job, 1);
    byte[] whole = Files.readAllBytes(log);
    int[][] places = {{8, 72}, {4096, 2000}, {69_632, 40}, {DEFINITIONS, 900}, {CALLS, 2500}};
    Random random = new Random(1);
    for (int round = 0; round < Integer.getInteger("rounds", 100); round++) {
      byte[] bytes = whole.clone();
      for (int hit = 0; hit < 4; hit++) {
        int[] place = places[random.nextInt(places.length)];
        bytes[place[0] + random.nextInt(place[1])] = (byte) random.nextInt();
      }
      Files.write(log, bytes);
      analyze(job);
      assertThat(read(job + "/summary.json").get("ranks"))
          .as("round %d", round)
          .hasSizeGreaterThan(2);
    }
  }

  @Test
  void aUsersOwnLogsAreNeitherReadNorRemoved() throws IOException {
    TraceFolder folder = new TraceFolder(root.resolve("pattern"));
    Files.writeString(folder.logs().resolve("train.log"), "mine");
    Files.createFile(folder.logs().resolve("errors.log"));
    assertThat(analyze("pattern").notes()).isEmpty();

    Files.writeString(folder.logs().resolve("train.2031.05.log"), "mine");
    folder.clear();
    assertThat(folder.holdsTrace()).isFalse();
    assertThat(folder.logs().toFile().list())
        .containsExactlyInAnyOrder("train.log", "errors.log", "train.2031.05.log");
  }

  private TraceFolder.Conclusions analyze(String job) throws IOException {
    return new TraceFolder(root.resolve(job)).analyze(Duration.ZERO, Duration.ofDays(1));
  }

  private Path logOf(String job, int rank) throws IOException {
    try (Stream<Path> logs = Files.list(root.resolve(job).resolve("logs"))) {
      return logs.filter(log -> log.toString().matches(".*\\." + rank + "\\.\\d+\\.log"))
          .sorted()
          .findFirst()
          .orElseThrow();
    }
  }

  private JsonNode read(String file) throws IOException {
    return new ObjectMapper().readTree(root.resolve(file).toFile());
  }
}
