package dev.convene.runtime.client.batch;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.console.Template;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.log.EventLog;
import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.options.Restarts;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.plan.hosts.LineReader;
import dev.convene.runtime.plan.hosts.TextFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The scheduler against a pool of one slot, whose jobs end when the test says so. */
@Timeout(60)
class BatchSchedulerTest {
  private static final JobResult PASSED = new JobResult(Optional.empty(), List.of(), false);
  private static final JobResult FAILED = JobResult.of(new Failure.Unable(3, "no luck"));
  private static final OutputStyle STYLE =
      new OutputStyle(
          new Template(""),
          false,
          false,
          Optional.empty(),
          Map.of(),
          true,
          OutputStyle.Verbosity.NORMAL);

  private static final Placement PLACEMENT =
      new Placement(List.of(new Placement.Stop("n1", 0)), new int[1], new int[] {1}, 1);

  /** Twice the slots, and 32. */
  private static final int READ_AHEAD = 34;

  private final FakePool pool = new FakePool();
  private final Results results = new Results();
  private final BlockingQueue<String> parsed = new LinkedBlockingQueue<>();
  private Path folder;
  private boolean inAllocation;
  private OptionalInt halt = OptionalInt.empty();
  private Optional<Instant> lastStart = Optional.empty();

  @BeforeEach
  void useFolder(@TempDir Path temporary) {
    folder = temporary;
  }

  @Test
  void jobsAreSubmittedInOrderAndOnlySoFarAhead() throws Exception {
    List<String> names =
        IntStream.range(0, READ_AHEAD + 3).mapToObj(number -> "j" + number).toList();
    Running batch = start(String.join("\n", names), 0, null, false);
    Deque<FakeJob> open = new ArrayDeque<>();
    for (int number = 0; number < names.size(); number++) {
      if (number >= READ_AHEAD) {
        // The reader has parsed this job, and must wait for the end of another.
        while (!parsed.take().equals(names.get(number))) {}
        results.awaitIdle();
        assertThat(pool.submitted).isEmpty();
        open.remove().result.complete(PASSED);
      }
      open.add(pool.next(names.get(number)));
    }
    open.forEach(job -> job.result.complete(PASSED));

    assertThat(batch.stopCause.get()).isEmpty();
    assertThat(results.all).hasSize(names.size()).containsOnly("passed");
  }

  @Test
  void aFailedJobIsRetriedAndEachAttemptIsLogged() throws Exception {
    try (BatchLog log = log()) {
      Running batch = start("a\nb\n", 1, log, false);
      FakeJob first = pool.next("a");
      FakeJob second = pool.next("b");
      assertThat(Supervision.of(first.spec).restarts()).isEqualTo(Restarts.retries(1));
      first.failAndAwaitRestart();
      assertThat(logged()).containsExactly("a 1 3");
      first.result.complete(PASSED);
      second.failAndAwaitRestart();
      second.result.complete(FAILED);
      assertThat(batch.stopCause.get()).isEmpty();
    }

    assertThat(pool.submitted).isEmpty();
    assertThat(results.all)
        .hasSize(2)
        .contains("passed")
        .anyMatch(text -> text.matches("2: line 2 'b': status 3, no luck; see .*try2.err"));
    assertThat(logged()).containsExactlyInAnyOrder("a 1 3", "a 2 0", "b 1 3", "b 2 3");
  }

  @Test
  void aResumeSkipsWhatPassedEvenIfItsLineHasMoved() throws Exception {
    try (BatchLog log = log()) {
      Running batch = start("a\nb\n", 0, log, false);
      pool.next("a").result.complete(PASSED);
      pool.next("b").result.complete(FAILED);
      batch.stopCause.get();
    }
    results.all.clear();
    try (BatchLog log = log()) {
      Running batch = start("b\na\na\n", 0, log, true);
      pool.next("b").result.complete(PASSED);
      pool.next("a").result.complete(PASSED);
      batch.stopCause.get();
    }

    assertThat(results.all).containsExactlyInAnyOrder("skipped", "passed", "passed");
  }

  @Test
  void aCancelEndsRunningJobsAndNeitherRetriesNorLogsThem() throws Exception {
    Failure cause = new Failure.Cancelled(Signal.INT);
    try (BatchLog log = log()) {
      Running batch = start("a\n".repeat(100), 5, log, false);
      List<FakeJob> jobs = new ArrayList<>();
      while (jobs.size() < READ_AHEAD) {
        jobs.add(pool.next("a"));
      }
      batch.scheduler.cancel(cause, Signal.INT);

      assertThat(batch.stopCause.get()).contains(cause);
      assertThat(jobs).allMatch(job -> job.signals.equals(List.of(Signal.INT)));
    }
    assertThat(pool.submitted).isEmpty();
    assertThat(results.all).isEmpty();
    assertThat(logged()).isEmpty();
  }

  @Test
  void inAnAllocationAJobIsNotLoggedIfThePoolEndsJustAfterIt() throws Exception {
    inAllocation = true;
    try (BatchLog log = log()) {
      Running batch = start("a\nb\n", 0, log, false);
      pool.next("a").result.complete(PASSED);
      FakeJob last = pool.next("b");
      while (results.all.isEmpty()) {
        results.awaitIdle();
      }
      pool.lost = true;
      last.result.complete(PASSED);
      assertThat(batch.stopCause.get()).isPresent();
    }
    assertThat(logged()).containsExactly("a 1 0");
  }

  @Test
  void jobsThatStillWaitAtTheLastStartAreTakenBack() throws Exception {
    lastStart = Optional.of(Instant.now().plusSeconds(2));
    try (BatchLog log = log()) {
      Running batch = start("a\nb\nc\n", 5, log, false);
      assertThat(batch.stopCause.get().map(Failure::status)).contains(75);
    }
    assertThat(pool.submitted).hasSizeLessThan(4).allMatch(job -> job.result.isDone());
    assertThat(results.all).isEmpty();
    assertThat(logged()).isEmpty();
  }

  @Test
  void atTheLimitOfFailuresRunningJobsFinishAndWaitingOnesAreTakenBack() throws Exception {
    halt = OptionalInt.of(2);
    try (BatchLog log = log()) {
      Running batch = start("a\nb\nc\nd\n", 1, log, false);
      FakeJob first = pool.next("a");
      FakeJob second = pool.next("b");
      FakeJob placed = pool.next("c");
      FakeJob waiting = pool.next("d");
      placed.observer.placed(PLACEMENT);
      // An attempt that is followed by another does not count.
      first.failAndAwaitRestart();
      second.failAndAwaitRestart();
      first.result.complete(FAILED);
      while (results.all.isEmpty()) {
        results.awaitIdle();
      }
      assertThat(waiting.signals).isEmpty();

      second.result.complete(FAILED);
      waiting.result.get();
      placed.result.complete(PASSED);

      assertThat(batch.stopCause.get())
          .contains(new Failure.Unable(1, "2 jobs have failed, which is the limit of --halt"));
      assertThat(placed.signals).isEmpty();
    }
    assertThat(logged()).containsExactly("a 1 3", "b 1 3", "a 2 3", "b 2 3", "c 1 0");
  }

  @Test
  void aLostPoolStopsTheBatch() throws Exception {
    Running batch = start("a\n", 5, null, false);
    FakeJob job = pool.next("a");
    pool.lost = true;
    job.result.complete(JobResult.of(new Failure.Unable("connection closed")));

    assertThat(batch.stopCause.get().map(Failure::message)).contains("the pool is gone");
    assertThat(pool.submitted).isEmpty();
  }

  @Test
  void aBadLineIsRefusedAndTheNextRunsWithNoStdin() throws Exception {
    Running batch = start("'a\nb\n", 0, null, false);
    FakeJob job = pool.next("b");
    job.result.complete(PASSED);
    batch.stopCause.get();

    assertThat(job.spec.streams().stdin()).isEqualTo(Stdin.NONE);
    assertThat(results.all).containsExactly("f, line 1: the quote ' is not closed", "passed");
  }

  /** Ranks and embedding programs have the runtime's jar without Jackson. */
  @Test
  void onlyTheLogsNeedJackson() {
    noClasses()
        .that()
        .doNotBelongToAnyOf(BatchLog.class, EventLog.class)
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.fasterxml..")
        .check(
            new ClassFileImporter()
                .withImportOption(place -> !place.contains("test-classes"))
                .importPackages("dev.convene.runtime"));
  }

  private record Running(BatchScheduler scheduler, Future<Optional<Failure>> stopCause) {}

  private Running start(String text, int retries, @Nullable BatchLog log, boolean resume)
      throws JobException {
    BatchConfig config =
        new BatchConfig(
            retries,
            Optional.of(new OutputDirectory(folder.toString(), true)),
            Optional.ofNullable(log),
            resume,
            Duration.ofSeconds(30),
            inAllocation,
            lastStart,
            halt);
    BatchScheduler scheduler = new BatchScheduler(config, pool, new StandardStreams(), results);
    LineReader lines = LineReader.of("f", RawText.encode(text), 100);
    BatchJobs jobs = new BatchJobs(lines::next, Sweep.NONE, true);
    FutureTask<Optional<Failure>> run = new FutureTask<>(() -> scheduler.run(jobs, this::parse));
    Thread.ofPlatform().daemon().start(run);
    return new Running(scheduler, run);
  }

  private Submission parse(BatchJob job) {
    TextFile.Line line = job.line();
    parsed.add(line.words().getFirst());
    JobSpec spec = JobSpec.of(line.words().getFirst());
    return new Submission(spec.streams(spec.streams().stdin(Stdin.ALL)), STYLE);
  }

  private BatchLog log() throws JobException {
    return BatchLog.open(folder + "/log", Sweep.NONE);
  }

  /** The program, attempt and status of each entry. */
  private List<String> logged() throws IOException {
    return Files.readAllLines(folder.resolve("log")).stream()
        .map(
            line ->
                line.replaceFirst(
                    ".*\\[\"(\\w)\"].*\"attempt\":(\\d),\"status\":(\\d).*", "$1 $2 $3"))
        .toList();
  }

  private static final class Results implements BatchListener {
    final List<String> all = new CopyOnWriteArrayList<>();
    private final Semaphore ticks = new Semaphore(0);

    /** Waits until the event thread has had two more turns. */
    void awaitIdle() throws InterruptedException {
      ticks.drainPermits();
      ticks.acquire(2);
    }

    @Override
    public void passed() {
      all.add("passed");
    }

    @Override
    public void skipped() {
      all.add("skipped");
    }

    @Override
    public void failed(BatchJob job, String description) {
      all.add(job.line().number() + ": " + description);
    }

    @Override
    public void refused(String error) {
      all.add(error);
    }

    @Override
    public void tick() {
      ticks.release();
    }
  }

  private record FakeJob(
      JobSpec spec, JobObserver observer, CompletableFuture<JobResult> result, List<Signal> signals)
      implements Job {
    void failAndAwaitRestart() {
      CompletableFuture<Boolean> proceeds = new CompletableFuture<>();
      observer.restarting(FAILED, () -> proceeds.complete(true));
      proceeds.join();
    }

    @Override
    public void cancel(Failure cause, Signal signal) {
      signal(signal);
      result.complete(JobResult.of(cause));
    }

    @Override
    public void signal(Signal signal) {
      signals.add(signal);
    }
  }

  private static final class FakePool implements PoolBackend {
    final BlockingQueue<FakeJob> submitted = new LinkedBlockingQueue<>();
    volatile boolean lost;

    /** Waits for the next submission, which must be of this program. */
    FakeJob next(String program) throws InterruptedException {
      FakeJob job = submitted.take();
      assertThat(job.spec.apps().getFirst().command()).containsExactly(program);
      return job;
    }

    @Override
    public Job submit(JobSpec spec, JobObserver observer) {
      FakeJob job =
          new FakeJob(spec, observer, new CompletableFuture<>(), new CopyOnWriteArrayList<>());
      submitted.add(job);
      return job;
    }

    @Override
    public CompletableFuture<PoolSnapshot> snapshot() {
      return lost
          ? CompletableFuture.failedFuture(new JobException("the pool is gone"))
          : CompletableFuture.completedFuture(
              new PoolSnapshot(
                  List.of(new PoolSnapshot.HostRow("n1", 1, 0, PoolSnapshot.HostState.UP)),
                  List.of(),
                  Map.of()));
    }

    @Override
    public CompletableFuture<Growth> grow(List<HostEntry> hosts) {
      throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<List<String>> drain(List<String> hosts) {
      throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Inspection> inspect(int job, InspectRequest request) {
      throw new UnsupportedOperationException();
    }

    @Override
    public CompletableFuture<Inspection> kill(int job, Signal signal, Optional<RankSet> ranks) {
      throw new UnsupportedOperationException();
    }

    @Override
    public Job follow(int job, JobObserver observer) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void suspend(Runnable stop) {
      throw new UnsupportedOperationException();
    }

    @Override
    public void close() {}
  }
}
