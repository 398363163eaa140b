package dev.convene.cli.batch;

import dev.convene.cli.launch.CommandPool;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.client.batch.BatchConfig;
import dev.convene.runtime.client.batch.BatchJobs;
import dev.convene.runtime.client.batch.BatchLog;
import dev.convene.runtime.client.batch.BatchScheduler;
import dev.convene.runtime.client.batch.Combination;
import dev.convene.runtime.client.batch.OutputDirectory;
import dev.convene.runtime.client.batch.Submission;
import dev.convene.runtime.client.batch.Sweep;
import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.CommandSignals;
import dev.convene.runtime.plan.hosts.Allocation;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * {@code convene batch FILE}: checks the options and the file, opens the pool, and runs the batch.
 */
public final class BatchCommand {

  private BatchCommand() {}

  /** Returns 0 if all jobs passed, 1 if any failed, or the status of what stopped the batch. */
  public static int run(CommandLine line) throws JobException {
    Settings all = line.all();
    checkOptions(line);
    Consumer<String> say = all.has(Option.QUIET) ? text -> {} : StandardStreams::sayNow;
    int retries = all.has(Option.RETRIES) ? all.last(Option.RETRIES).orElseThrow().number(0) : 0;
    OptionalInt halt = all.count(Option.HALT);
    Optional<OutputDirectory> folder =
        all.path(Option.OUTPUT_DIRECTORY)
            .map(name -> new OutputDirectory(name, !all.has(Option.NO_EMPTY_FILES)));
    Optional<String> logName = all.path(Option.LOG);
    Sweep sweep = SweepOptions.of(line, StandardStreams::sayNow);
    ParsedJob sample = sample(line, sweep);
    line.warnings(say);
    StandardStreams standardStreams = new StandardStreams();
    Set<String> told = ConcurrentHashMap.newKeySet();
    Consumer<String> warnOfStdin =
        text -> {
          if (told.size() < BatchFileChecker.MAX_SHOWN && told.add(text)) {
            if (all.has(Option.DRY_RUN)) {
              StandardStreams.sayNow(text);
            } else {
              standardStreams.notice(text);
            }
          }
        };
    BatchInput input = BatchInput.open(line, sweep, warnOfStdin);
    if (all.has(Option.DRY_RUN)) {
      try (BatchLog log =
          all.has(Option.RESUME)
              ? BatchLog.openToRead(logName.orElseThrow(), sweep).orElse(null)
              : null) {
        BatchDryRun.print(line, sweep, input, Optional.ofNullable(log));
      }
      return 0;
    }
    Optional<Instant> lastStart =
        all.has(Option.STOP_BEFORE)
            ? StopBefore.lastStart(all, line.caller().environment())
            : Optional.empty();
    if (folder.isPresent()) {
      folder.get().create();
    }
    try (BatchLog log = logName.isPresent() ? BatchLog.open(logName.get(), sweep) : null) {
      BatchConfig config =
          new BatchConfig(
              retries,
              folder,
              Optional.ofNullable(log),
              all.has(Option.RESUME),
              sample.spec().patience().stallAfter(),
              Allocation.exists(line.caller().environment()),
              lastStart,
              halt);
      BatchJobs jobs = new BatchJobs(input.lines(), sweep, log != null || folder.isPresent());
      JobParser parser = new JobParser(line);
      // The warnings of a file or a sweep have come with the check.
      Consumer<String> warn =
          input.total().isEmpty() && sweep.axes().isEmpty() ? warnOfStdin : text -> {};
      BatchProgress progress = new BatchProgress(input.total(), standardStreams);
      return run(line, config, jobs, job -> parser.parse(job, warn), progress, standardStreams);
    }
  }

  private static void checkOptions(CommandLine line) throws JobException {
    Settings all = line.all();
    if (line.operands().size() != (line.inlineJob().isPresent() ? 0 : 1)) {
      throw new JobException(
          "usage: convene batch [OPTIONS] FILE, where - is stdin"
              + (all.last(Option.EACH, Option.PARAMETERS).isEmpty()
                  ? ""
                  : "; or convene batch [OPTIONS] -- PROGRAM [ARGS]"));
    } else if (all.has(Option.RESUME) && !all.has(Option.LOG)) {
      throw new JobException("--resume needs the --log FILE of the earlier run");
    } else if (all.has(Option.NO_EMPTY_FILES) && !all.has(Option.OUTPUT_DIRECTORY)) {
      throw new JobException("--no-empty-files needs --output-dir DIR");
    } else if (all.has(Option.RETRIES) && all.has(Option.MAX_RESTARTS)) {
      throw new JobException(
          "give either --retries or --max-restarts, since both start a job again");
    } else if (all.has(Option.POOL)) {
      ParsedJob.refuseEventLogInPool(line);
      line.only(
          "a batch in a pool, whose hosts are up already", option -> !option.isFixedAtPoolStart());
    }
  }

  /** Parses one job, so that a mistake in the batch's options is not reported for every line. */
  private static ParsedJob sample(CommandLine line, Sweep sweep) throws JobException {
    Combination first = sweep.combination(0, sweep.namesFor(List.of()));
    ParsedJob sample = ParsedJob.of(line.forJob(List.of("true"), first::fill), warning -> {});
    OutputStyle style = sample.style();
    if (!style.files().isEmpty()
        || style.document().flatMap(OutputStyle.Document::file).isPresent()) {
      throw new JobException(
          "only a line can name output files, so that no job writes over another's; use --output-dir DIR, or put the option "
              + (line.inlineJob().isPresent() ? "after --" : "on each line"));
    }
    return sample;
  }

  private static int run(
      CommandLine line,
      BatchConfig config,
      BatchJobs jobs,
      Submission.Parser parser,
      BatchProgress progress,
      StandardStreams standardStreams)
      throws JobException {
    CommandSignals termination;
    Optional<Failure> stopCause;
    try (CommandPool pool = CommandPool.open(line, standardStreams)) {
      BatchScheduler scheduler =
          new BatchScheduler(config, pool.backend(), standardStreams, progress);
      termination = pool.control(scheduler::cancel, scheduler::signal);
      stopCause = scheduler.run(jobs, parser);
      standardStreams.status("");
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    boolean quiet =
        (line.all().has(Option.QUIET) && progress.allPassed() && stopCause.isEmpty())
            || stopCause.filter(Console::isClosedOutput).isPresent();
    termination.await(standardStreams.say(quiet ? List.of() : progress.summary(stopCause)), false);
    termination.reraise();
    return stopCause.map(Failure::status).orElse(progress.allPassed() ? 0 : 1);
  }
}
