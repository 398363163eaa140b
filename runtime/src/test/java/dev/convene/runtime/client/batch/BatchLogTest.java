package dev.convene.runtime.client.batch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.plan.hosts.TextFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A real batch of the first five of {@link #JOBS} left {@code version1.jsonl}. Every later release
 * must resume from it, so it is never made again.
 */
class BatchLogTest {
  private static final String JOBS =
      """
      true
      true
      sh -c 'test -e tried || { touch tried; exit 1; }'
      false
      echo 'größe 🙂' '"a\\b"' '' caf\uDCE9
      true
      """;

  private final List<BatchJob> jobs = new ArrayList<>();
  private Path file;

  /** In Latin-1, so that it can be cut at any byte. */
  private String stored;

  @BeforeEach
  void load(@TempDir Path folder) throws IOException, JobException {
    file = folder.resolve("log");
    try (InputStream in = requireNonNull(getClass().getResourceAsStream("version1.jsonl"))) {
      stored = new String(in.readAllBytes(), ISO_8859_1);
    }
    List<TextFile.Line> lines = TextFile.of("jobs", RawText.encode(JOBS)).lines();
    Map<List<String>, Integer> seen = new HashMap<>();
    lines.forEach(
        line ->
            jobs.add(
                new BatchJob(line, Combination.NONE, seen.merge(line.words(), 1, Integer::sum))));
  }

  @Test
  void version1ResumesWhole() throws IOException, JobException {
    Files.writeString(file, stored, ISO_8859_1);

    assertThat(passedLines()).containsExactly(1, 2, 3, 5);
  }

  @Test
  void anEntryIsWrittenAsVersion1WroteIt() throws IOException, JobException {
    JobResult pass = new JobResult(Optional.empty(), List.of(), false);
    String old =
        stored.lines().filter(line -> line.contains("\"line\":5,")).findFirst().orElseThrow();
    String name = old.replaceFirst(".*\"stdout\":\"([^/]*)/.*", "$1/") + jobs.get(4).outputName(1);
    try (BatchLog log = BatchLog.open(file.toString(), Sweep.NONE)) {
      log.add(
          new BatchLog.Entry(
              jobs.get(4),
              Optional.empty(),
              1,
              pass,
              Duration.ofMillis(20),
              Optional.of(name + ".out"),
              Optional.of(name + ".err")));
    }

    String times = "\"seconds\":\\d+\\.\\d{3},\"time\":\"[-\\dT:]{19}\\.\\d{3}Z\"";
    assertThat(Files.readString(file, ISO_8859_1).replaceFirst(times, "TIMES"))
        .isEqualTo(old.replaceFirst(times, "TIMES") + "\n");
  }

  @Test
  void tornAtAnyByteItKeepsItsWholeEntriesAndTakesMore() throws IOException, JobException {
    JobResult pass = new JobResult(Optional.empty(), List.of(), false);
    for (int length = 0; length <= stored.length(); length++) {
      String kept = stored.substring(0, length);
      Files.writeString(file, kept, ISO_8859_1);

      try (BatchLog log = BatchLog.open(file.toString(), Sweep.NONE)) {
        log.add(
            new BatchLog.Entry(
                jobs.getLast(),
                Optional.empty(),
                1,
                pass,
                Duration.ZERO,
                Optional.empty(),
                Optional.empty()));
      }

      List<Integer> expected = new ArrayList<>(List.of(6));
      kept.lines()
          .filter(line -> line.contains("\"status\":0,") && line.endsWith(".err\"}"))
          .forEach(line -> expected.add(Integer.valueOf(line.split("[:,]", -1)[3])));
      assertThat(passedLines()).as(kept).containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  @Test
  void itMayBeTornAgainAndHaveItsFieldsSorted() throws IOException, JobException {
    Files.writeString(
        file,
        """
        {
        {"version":1,"line":4,"wor\0\0
        {"occurrence": 2, "status": 0, "version": 1, "words": ["true"]}
        """);

    assertThat(passedLines()).containsExactly(2);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-n 1 true\n",
        "\n\n-n 1 true\n",
        "17\n",
        "{\n  \"version\": 1\n}\n",
        "{\"version\":1,\"size\":4}\n",
        "{\"type\":\"end\",\"status\":0}\n"
      })
  void anotherFileIsRefused(String text) throws IOException {
    Files.writeString(file, text);

    assertThatThrownBy(this::passedLines).hasMessageContaining("is not a batch's log");
    assertThat(file).hasContent(text);
  }

  private List<Integer> passedLines() throws JobException {
    try (BatchLog log = BatchLog.open(file.toString(), Sweep.NONE)) {
      return jobs.stream().filter(log::hasPassed).map(job -> job.line().number()).toList();
    }
  }
}
