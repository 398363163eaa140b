package dev.convene.cli.trace;

import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Waits for the report of a traced job, whose folder may hang. A long trace takes long to analyse,
 * so a stall is known by the process using next to no CPU time.
 */
final class ReportWatch {
  private static final Duration TICK = Duration.ofMillis(500);
  private static final Duration IDLE_CPU_IN_A_TICK = Duration.ofMillis(10);

  /** How long a stall may last once the job was cancelled or is out of time. */
  private static final Duration GIVE_UP = Duration.ofSeconds(3);

  private final String folder;
  private final Patience patience;
  private final long began = System.nanoTime();

  /** Make it before the job starts. {@code folder} is as a message names it. */
  ReportWatch(String folder, Patience patience) {
    this.folder = folder;
    this.patience = patience;
  }

  /** Runs {@code report} on another thread, and says the lines that it returns. */
  void run(JobResult result, Supplier<List<String>> report) {
    StandardStreams streams = new StandardStreams();
    CompletableFuture<List<String>> lines =
        CompletableFuture.supplyAsync(report, work -> Threads.PROCESS.start("trace-report", work));
    Duration stalled = Duration.ZERO;
    boolean told = false;
    Duration used = cpuTime();
    while (!endsInATick(lines)) {
      Duration before = used;
      used = cpuTime();
      boolean idle = used.minus(before).compareTo(IDLE_CPU_IN_A_TICK) <= 0;
      stalled = idle ? stalled.plus(TICK) : Duration.ZERO;
      if (isImpatient(result) && stalled.compareTo(GIVE_UP) >= 0) {
        lines.complete(
            List.of("stopped waiting for " + folder + "; 'convene trace' makes the report later"));
      } else if (idle && !told && stalled.compareTo(patience.stallAfter()) >= 0) {
        told = true;
        streams.notice(
            "Convene on %s has waited %s for %s, to write the report; its file system may hang"
                .formatted(Invocation.hostName(), Times.format(patience.stallAfter()), folder));
      }
    }
    var said = streams.say(lines.join().stream().flatMap(String::lines).toList());
    while (!endsInATick(said) && !isImpatient(result)) {}
  }

  private boolean isImpatient(JobResult result) {
    Duration age = Duration.ofNanos(System.nanoTime() - began);
    return result.failure().orElse(null) instanceof Failure.Cancelled
        || patience.timeout().filter(limit -> age.compareTo(limit) >= 0).isPresent();
  }

  private static boolean endsInATick(CompletableFuture<?> work) {
    return work.handle((_, _) -> true)
        .completeOnTimeout(false, TICK.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }

  private static Duration cpuTime() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }
}
