package dev.convene.runtime.client.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.plan.hosts.LineReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The jobs of a sweep, and which of them a later sweep finds in the log. */
class SweepTest {
  private Path log;

  @BeforeEach
  void useFolder(@TempDir Path folder) {
    log = folder.resolve("log");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1..3           | 1 2 3
          7..7           | 7
          3..1           | 3 2 1
          -2..1          | -2 -1 0 1
          0..10..4       | 0 4 8
          10..0..-5      | 10 5 0
          08..11         | 08 09 10 11
          9..011         | 009 010 011
          -01..01        | -01 00 01
          0.1..0.4..0.1  | 0.1 0.2 0.3 0.4
          -0.5..1..0.75  | -0.50 0.25 1.00
          09.5..10..0.5  | 09.5 10.0
          a,b            | a b
          ../a,..,1e-3   | ../a .. 1e-3
          """)
  void values(String text, String wanted) throws JobException {
    Sweep sweep = sweep(each("A=" + text));

    assertThat(run("{A}", sweep)).containsExactly(wanted.split(" ", -1));
    assertThat(run("{A}", sweep)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          A            | needs NAME=
          A=           | needs NAME=
          =1           | needs NAME=
          {A}=1        | needs NAME=
          A=1..        | a range is FIRST..LAST
          A=1...5      | a range is FIRST..LAST
          A=a..z       | a range is FIRST..LAST
          A=1..1e6     | a range is FIRST..LAST
          A=1..3,7     | cannot be part of a list
          A=0.5..2     | needs a step
          A=1..5..0    | never reaches its end
          A=1..5..-1   | never reaches its end
          A=0..999999999999999999..0.1 | may have 18 digits
          A=0..1000000000000 | more than 1000000000000 combinations
          """)
  void refusedValues(String text, String error) {
    assertThatThrownBy(() -> sweep(each(text))).hasMessageContaining(error);
  }

  @Test
  void aNameCannotBeDeclaredTwice() {
    assertThatThrownBy(() -> sweep(each("A=1"), table("B A", "1 2")))
        .hasMessage("the name 'A' is declared twice: by --each 'A=1' and by table");
  }

  @Test
  void onlyDeclaredNamesAreReplacedAndOnlyOnce() throws JobException {
    assertThat(run("x{A}{B}y {C} {} {{B}} ${B} {A {a}", sweep(each("A={B}"), each("B=$1"))))
        .containsExactly("x{B}$1y {C} {} {$1} ${B} {A {a}");
  }

  @Test
  void eachLineRunsForEveryCombinationAndTheLastNameVariesFastest() throws JobException {
    assertThat(run("x {A}{B}\ny {B}", sweep(each("A=1..2"), each("B=a,b"))))
        .containsExactly("x 1a", "x 1b", "x 2a", "x 2b", "y a", "y b", "y a", "y b");
  }

  @Test
  void rangesAndListsMayGrowAtEitherEndAndChangePlaces() throws JobException {
    run("{A}{B}", sweep(each("A=2..3"), each("B=x")));

    assertThat(run("new\n{A}{B}", sweep(each("B=w,x"), each("A=1..4"))))
        .filteredOn(job -> !job.equals("new"))
        .containsExactly("1w", "2w", "3w", "4w", "1x", "4x");
  }

  @Test
  void aValueThatIsSpeltAnewIsAnother() throws JobException {
    run("{A}", sweep(each("A=9..10")));

    assertThat(run("{A}", sweep(each("A=09..10")))).containsExactly("09");
    assertThat(run("{A}", sweep(each("A=10,9,09")))).isEmpty();
  }

  @Test
  void valuesThatFillALineAlikeAreStillOtherJobs() throws JobException {
    run("{A}{B}", sweep(each("A=1"), each("B=11")));

    assertThat(run("{A}{B}", sweep(each("A=11"), each("B=1")))).containsExactly("111");
  }

  @Test
  void aNewColumnCountsOnlyOnceItIsUsed() throws JobException {
    run("{A}", sweep(table("A", "1", "2")));
    Axis wider = table("note A", "x 3", "y 2", "z 1");

    assertThat(run("{A}", sweep(wider))).containsExactly("3");
    assertThat(run("{A}", Sweep.of(List.of(wider), List.of("run-{note}"))))
        .containsExactly("3", "2", "1");
  }

  @Test
  void equalRowsAndLinesAreCounted() throws JobException {
    assertThat(run("{A}", sweep(table("A note", "1 x", "2 x", "1 y")))).hasSize(3);

    assertThat(run("{A}\n{A}", sweep(table("A", "1", "1", "1", "2"))))
        .containsExactly("1", "1", "1", "1", "2");
  }

  @Test
  void theLastOfTheMostCombinationsIsFoundAgain() throws JobException {
    Sweep most = sweep(each("A=1..1000000"), each("B=1..1000000"));
    run("{A} {B}", sweep(each("A=1000000"), each("B=1000000")));
    BatchJob first = jobs("{A} {B}", sweep(each("A=1"), each("B=1"))).getFirst();
    Combination last = most.combination(most.size() - 1, most.namesFor(List.of()));

    try (BatchLog read = BatchLog.open(log.toString(), most)) {
      assertThat(read.hasPassed(new BatchJob(first.line(), last, 1))).isTrue();
      assertThat(read.hasPassed(first)).isFalse();
    }
    assertThat(most.samples()).containsExactly(0, 999_999_000_000L, 999_999);
  }

  @Test
  void outputFilesShowTheValuesAndDifferEvenWhereThoseLookAlike() throws JobException {
    String wide = "w".repeat(300);
    List<String> names =
        jobs("{A}", sweep(each("A=1.5,../b,.. b/,..*b,x,x," + wide + "1," + wide + "2"))).stream()
            .map(job -> job.outputName(1))
            .toList();

    assertThat(names).doesNotHaveDuplicates().allMatch(name -> name.matches("[\\w=.-]{1,150}"));
    assertThat(names.getFirst()).matches("1-A=1\\.5-\\p{XDigit}{16}");
  }

  private static Axis each(String text) throws JobException {
    return Sweep.parseAxis("--each", text);
  }

  private static Axis table(String header, String... rows) {
    return ValueTable.of(
        "table",
        List.of(header.split(" ", -1)),
        Stream.of(rows).map(row -> List.of(row.split(" ", -1))).toList());
  }

  private static Sweep sweep(Axis... axes) throws JobException {
    return Sweep.of(List.of(axes), List.of());
  }

  private static List<BatchJob> jobs(String lines, Sweep sweep) throws JobException {
    BatchJobs jobs =
        new BatchJobs(LineReader.of("f", RawText.encode(lines), 100)::next, sweep, true);
    List<BatchJob> all = new ArrayList<>();
    for (BatchJob job = jobs.next(); job != null; job = jobs.next()) {
      all.add(job);
    }
    return all;
  }

  /** Logs as passed the jobs that the log lacks, and returns their commands. */
  private List<String> run(String lines, Sweep sweep) throws JobException {
    JobResult pass = new JobResult(Optional.empty(), List.of(), false);
    Optional<String> none = Optional.empty();
    List<String> ran = new ArrayList<>();
    try (BatchLog open = BatchLog.open(log.toString(), sweep)) {
      for (BatchJob job : jobs(lines, sweep)) {
        if (!open.hasPassed(job)) {
          ran.add(String.join(" ", job.combination().fill(job.line().words())));
          open.add(new BatchLog.Entry(job, none, 1, pass, Duration.ZERO, none, none));
        }
      }
    }
    return ran;
  }
}
