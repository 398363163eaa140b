package dev.convene.cli.jobs;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.launch.OutputOptions;
import dev.convene.cli.launch.SignalOptions;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.RemotePool;
import dev.convene.runtime.core.inspect.Diagnosis;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.StackTree;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.main.AttachedJob;
import dev.convene.runtime.os.FullScreen;
import dev.convene.runtime.text.Commands;
import dev.convene.runtime.text.Ranges;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;

/** The subcommands that act on a running job: ps, why, top, release, kill and attach. */
public final class JobCommands {
  private static final Duration STACK_LIMIT = Duration.ofSeconds(20);
  private static final Duration FIRST_INTERVAL = Duration.ofMillis(500);

  private final CommandLine line;
  private final Listing listing;

  public JobCommands(CommandLine line) {
    this.line = line;
    listing = line.all().has(Option.JSON) ? new JsonListing() : new TextListing();
  }

  public int ps() throws JobException {
    try (JobOperand operand = new JobOperand(line)) {
      if (operand.namesJob()) {
        FoundJob job = operand.job();
        listing.ranks(job.id(), inspect(job, new InspectRequest.States()).ranks());
      } else {
        JobSearch search = operand.all();
        search.warnings().forEach(StandardStreams::sayNow);
        listing.jobs(search.jobs());
      }
    }
    return 0;
  }

  public int why() throws JobException {
    try (JobOperand operand = new JobOperand(line)) {
      FoundJob job = operand.job();
      boolean full = line.all().has(Option.FULL);
      var detail = full ? InspectRequest.Detail.WHOLE : InspectRequest.Detail.PLACE;
      Inspection stacks = inspect(job, new InspectRequest.Stacks(STACK_LIMIT, detail));
      listing.diagnosis(
          job.id(),
          Diagnosis.of(stacks),
          full ? Optional.of(StackTree.of(stacks)) : Optional.empty());
    }
    return 0;
  }

  private static Inspection inspect(FoundJob job, InspectRequest inspectRequest)
      throws JobException {
    Inspection inspection = job.launched().inspect(inspectRequest);
    inspection.problems().forEach(StandardStreams::sayNow);
    return inspection;
  }

  public int top() throws JobException {
    try (JobOperand operand = new JobOperand(line)) {
      FoundJob job = operand.job();
      Inspection first = job.launched().inspect(new InspectRequest.Samples());
      LockSupport.parkNanos(FIRST_INTERVAL.toNanos());
      Inspection second = inspect(job, new InspectRequest.Samples());
      if (line.all().last(Option.JSON, Option.ONCE).isPresent() || !FullScreen.isAvailable()) {
        listing.stats(job.id(), JobStats.between(first, second));
      } else if (Top.follow(job, first, second)) {
        operand.checkConnected();
        StandardStreams.sayNow(job.id() + " has ended");
      }
    }
    return 0;
  }

  public int release() throws JobException {
    FoundJob job = JobSearch.find(line.operands()).launched();
    Inspection freed = PoolBackend.await(job.send(new InspectRequest.Release()));
    if (!freed.problems().isEmpty()) {
      throw new JobException(freed.problems().getFirst());
    } else if (freed.ranks().isEmpty()) {
      StandardStreams.sayNow(job.id() + " was not held");
    }
    return 0;
  }

  /**
   * Without {@code --signal} and {@code --rank}, the job ends as it would on SIGTERM to Convene.
   */
  public int kill() throws JobException {
    Setting named = line.all().last(Option.SIGNAL).orElse(null);
    Optional<RemotePool> batch = JobSearch.batch(line.operands());
    if (batch.isPresent() && !line.all().has(Option.SOME_RANKS)) {
      killBatch(batch.get(), named == null ? Optional.empty() : Optional.of(signal(named)));
      return 0;
    }
    FoundJob job = JobSearch.find(line.operands());
    boolean whole = named == null && !line.all().has(Option.SOME_RANKS);
    PoolBackend.await(
        job.controllablePool()
            .kill(
                job.status().id(),
                named == null ? Signal.TERM : signal(named),
                whole ? Optional.empty() : Optional.of(job.launched().ranks(line.all()))));
    if (line.operands().isEmpty()) {
      StandardStreams.sayNow(
          (whole ? "ending " : "signalled ")
              + job.id()
              + ", which runs "
              + RawText.quoted(Commands.format(job.status().command())));
    }
    return 0;
  }

  /** Signals the ranks of all its running jobs, or with no signal, ends it and waits for that. */
  private void killBatch(RemotePool batch, Optional<Signal> signal) throws JobException {
    JobSearch search = JobSearch.in(Map.of(line.operand(), batch));
    if (!search.unresponsive().isEmpty()) {
      throw new JobException(search.warnings().getFirst());
    } else if (signal.isEmpty()) {
      batch.stop();
      return;
    }
    int signalled = 0;
    for (FoundJob job : search.jobs()) {
      if (!job.isWaiting()) {
        // A job that has ended since the search fails the request, and needs no signal.
        signalled +=
            batch
                .kill(job.status().id(), signal.get(), Optional.of(job.ranks(line.all())))
                .handle((_, ended) -> ended == null ? 1 : 0)
                .join();
      }
    }
    if (signalled == 0) {
      throw new JobException("the batch " + line.operand() + " has no running job to signal");
    }
  }

  public int attach() throws JobException {
    FoundJob job = JobSearch.find(line.operands()).launched();
    Setting stdin = line.all().last(Option.STDIN).orElse(null);
    int reader = stdin == null ? -1 : Ranges.number(stdin.text());
    if (stdin != null && (reader < 0 || reader >= job.status().ranks())) {
      throw stdin.needs("one rank, from 0 to " + (job.status().ranks() - 1));
    }
    return AttachedJob.run(
        job.controllablePool(),
        job.status().id(),
        job.ranks(line.all()),
        reader,
        new OutputOptions(line).style());
  }

  private static Signal signal(Setting setting) throws JobException {
    return SignalOptions.named(setting.text())
        .orElseThrow(() -> setting.needs("a signal, such as TERM, SIGUSR1 or 9"));
  }
}
