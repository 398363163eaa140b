package dev.convene.runtime.client.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** A console whose stdout and stderr are the files {@code job.out} and {@code job.err}. */
@Timeout(60)
class ConsoleTest {
  private static final JobResult PASSED = new JobResult(Optional.empty(), List.of(), false);
  private static final Placement RANKS =
      new Placement(List.of(new Placement.Stop("n1", 0)), new int[30], new int[] {30}, 30);

  private final List<Failure> failures = new CopyOnWriteArrayList<>();
  private Path folder;

  @BeforeEach
  void useFolder(@TempDir Path temporary) throws IOException {
    folder = temporary.toRealPath();
  }

  @Test
  void templates() throws JobException {
    Template all = Template.parse("%r %R %h %p %g %j %t %%");
    assertThat(all.fill(0, 7, StreamName.STDOUT, RANKS, 99)).isEqualTo("7 07 n1 0 0 1 99 %");
    assertThat(all.fill(3, 12, StreamName.STDOUT, RANKS, 99)).isEqualTo("3.12 12 n1 0 3 3 99 %");
    assertThat(new Template("%r").under("/5%r").fill(0, 1, StreamName.STDOUT, RANKS, 0))
        .isEqualTo("/5%r/1");
    assertThatThrownBy(() -> Template.parse("%%%")).hasMessageContaining("has a % that is not");
  }

  @Test
  void tagsNameTheRankAndTheSpawnedJob() {
    Console console = console("[%r] ", Map.of());
    JobObserver job = placed(console.observer());
    write(job, 1, "a\nb");
    write(placed(job.spawned(2)), 1, "c\n");
    job.notice("shown");
    job.detail("only if verbose");
    finish(console, PASSED);

    assertThat(folder.resolve("job.out")).content().isEqualTo("[1] a\n[1] b\n[2.1] c\n");
    assertThat(folder.resolve("job.err")).content().isEqualTo("convene: shown\n");
  }

  @Test
  void manyRanksFilesShareAFewDescriptors() throws IOException {
    Console console = console("", Map.of(StreamName.STDOUT, new Template(folder + "/r/%r")));
    JobObserver job = placed(console.observer());
    for (int piece = 0; piece < 60; piece++) {
      write(job, piece % 30, piece + "\n");
      assertThat(openFiles()).isBetween(1L, 8L);
    }
    finish(console, PASSED);

    assertThat(openFiles()).isZero();
    assertThat(folder.resolve("r/4")).content().isEqualTo("4\n34\n");
    assertThat(folder.resolve("job.out")).isEmptyFile();
  }

  @Test
  void aFullDiskIsReportedOnceAndFailsAJobThatPassed() {
    Console console = console("", Map.of(StreamName.STDOUT, new Template("/dev/full")));
    JobObserver job = placed(console.observer());
    write(job, 0, "a\n");
    write(job, 1, "b\n");

    assertThat(finish(console, PASSED).status()).isEqualTo(Failure.CANNOT);
    assertThat(failures).hasSize(1);
    assertThat(folder.resolve("job.err"))
        .content()
        .startsWith("convene: here: cannot write to '/dev/full': no space");
  }

  @Test
  void theSummaryHasTheFailureAndTheLastLinesOfStderr() {
    JobResult failed =
        new JobResult(Optional.of(new Failure.Unable("bad\nnews")), List.of("oops"), true);

    assertThat(finish(console("", Map.of()), failed)).isEqualTo(failed);
    assertThat(folder.resolve("job.err"))
        .content()
        .isEqualTo(
            """
            convene: here: bad
            convene: news
            convene: its last lines on stderr:
            convene:   | oops
            convene: dropped the rest of the job's output, which was not being read
            """);
  }

  @Test
  void aClosedReaderHasNoSummary() {
    finish(console("", Map.of()), JobResult.of(new Failure.Cancelled(Signal.PIPE)));
    assertThat(folder.resolve("job.err")).isEmptyFile();
  }

  private Console console(String tag, Map<StreamName, Template> files) {
    OutputStyle style =
        new OutputStyle(
            new Template(tag),
            false,
            true,
            Optional.empty(),
            files,
            false,
            OutputStyle.Verbosity.NORMAL);
    return new Console(
        new StandardStreams(),
        style,
        Patience.DEFAULT,
        Optional.of(folder + "/job"),
        failures::add);
  }

  private static JobObserver placed(JobObserver job) {
    job.placed(RANKS);
    return job;
  }

  /** Returns when the console has consumed the output. */
  private static void write(JobObserver job, int rank, String text) {
    CompletableFuture<Boolean> consumed = new CompletableFuture<>();
    job.output(
        new Output(rank, StreamName.STDOUT, text.getBytes(UTF_8)), () -> consumed.complete(true));
    consumed.join();
  }

  private static JobResult finish(Console console, JobResult result) {
    return console.finish(result, text -> "here: " + text).join();
  }

  private long openFiles() throws IOException {
    try (Stream<Path> descriptors = Files.list(Path.of("/proc/self/fd"))) {
      return descriptors.filter(this::isInFolder).count();
    }
  }

  private boolean isInFolder(Path descriptor) {
    try {
      return Files.readSymbolicLink(descriptor).startsWith(folder);
    } catch (IOException closedMeanwhile) {
      return false;
    }
  }
}
