package dev.convene.cli.batch;

import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.launch.SignalOptions;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.client.batch.BatchLog;
import dev.convene.runtime.client.batch.BatchScheduler;
import dev.convene.runtime.client.batch.BatchScheduler.Config;
import dev.convene.runtime.client.batch.BatchScheduler.Submission;
import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.client.control.PoolKind;
import dev.convene.runtime.client.control.RemotePool;
import dev.convene.runtime.client.log.EventLog;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.main.CommandSignals;
import dev.convene.runtime.main.LocalPool;
import dev.convene.runtime.plan.hosts.Allocation;
import dev.convene.runtime.plan.hosts.LineReader;
import dev.convene.runtime.plan.hosts.TextFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.ArrayList;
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
  static final int MAX_LINE = 4 << 20;

  private BatchCommand() {}

  /** Returns 0 if all jobs passed, 1 if any failed, or the status of what stopped the batch. */
  public static int run(CommandLine line) throws JobException {
    Settings all = line.all();
    if (line.operands().size() != 1) {
      throw new JobException("usage: convene batch [OPTIONS] FILE, where - is stdin");
    } else if (all.has(Option.RESUME) && !all.has(Option.LOG)) {
      throw new JobException("--resume needs the --log FILE of the earlier run");
    } else if (all.has(Option.RETRIES) && all.has(Option.MAX_RESTARTS)) {
      throw new JobException(
          "give either --retries or --max-restarts, since both start a job again");
    } else if (all.has(Option.POOL)) {
      ParsedJob.refuseEventLogInPool(line);
      line.only(
          "a batch in a pool, whose hosts are up already", option -> !option.isFixedAtPoolStart());
    }
    int retries = all.has(Option.RETRIES) ? all.last(Option.RETRIES).orElseThrow().number(0) : 0;
    Optional<String> folder = all.path(Option.OUTPUT_DIRECTORY);
    Optional<String> logName = all.path(Option.LOG);
    // Parse a sample job, so that a mistake in the batch's options is not reported for every line.
    ParsedJob sample = ParsedJob.of(line.forJob(List.of("true")), warning -> {});
    OutputStyle style = sample.style();
    if (!style.files().isEmpty()
        || style.document().flatMap(OutputStyle.Document::file).isPresent()) {
      throw new JobException(
          "every job would write over the same output files; use --output-dir DIR, or name the files on each line");
    }
    if (!all.has(Option.QUIET)) {
      line.warnings(StandardStreams::sayNow);
    }
    String name = line.operand();
    OptionalInt total = OptionalInt.empty();
    LineReader lines = new LineReader("stdin", BatchCommand::readStdin, MAX_LINE);
    if (!name.equals("-")) {
      byte[] file = line.caller().files().read(name);
      lines = LineReader.of(name, file, MAX_LINE);
      BatchFileChecker checker = new BatchFileChecker(line);
      List<String> warnings = new ArrayList<>();
      try (var _ = new CheckProgress(checker::percent)) {
        total = OptionalInt.of(checker.check(name, file, warnings::add));
      }
      warnings.forEach(StandardStreams::sayNow);
    }
    Optional<Instant> lastStart =
        all.has(Option.STOP_BEFORE)
            ? StopBefore.lastStart(all, line.caller().environment())
            : Optional.empty();
    if (folder.isPresent()) {
      BatchScheduler.makeOutputDirectory(folder.get());
    }
    try (BatchLog log = logName.isPresent() ? BatchLog.open(logName.get()) : null) {
      Config config =
          new Config(
              retries,
              folder,
              Optional.ofNullable(log),
              all.has(Option.RESUME),
              sample.spec().patience().stallAfter(),
              Allocation.exists(line.caller().environment()),
              lastStart);
      return run(line, config, lines, total);
    }
  }

  /** One line as a job, with the batch's options before the line's words. */
  static Submission parse(CommandLine batch, TextFile.Line line, Consumer<String> warn)
      throws JobException {
    try {
      ParsedJob job = ParsedJob.of(batch.forJob(line.words()), warn);
      return new Submission(job.spec(), job.style());
    } catch (JobException e) {
      throw line.error(e.failure().message());
    }
  }

  private static int run(CommandLine line, Config config, LineReader lines, OptionalInt total)
      throws JobException {
    StandardStreams standardStreams = new StandardStreams();
    BatchProgress progress = new BatchProgress(total, standardStreams);
    CommandSignals termination;
    Optional<Failure> stopCause;
    Consumer<String> say = line.all().has(Option.QUIET) ? text -> {} : StandardStreams::sayNow;
    List<Signal> forwarded = SignalOptions.forwarded(line, say);
    Optional<Cluster> cluster =
        line.all().has(Option.POOL) ? Optional.empty() : Optional.of(ParsedJob.cluster(line, say));
    Optional<EventLog> events = ParsedJob.eventLog(line);
    try (PoolBackend pool = pool(line, cluster, standardStreams, events)) {
      BatchScheduler scheduler = new BatchScheduler(config, pool, standardStreams, progress);
      if (pool instanceof LocalPool own) {
        Runnable stop = () -> scheduler.cancel(new Failure.Cancelled(Signal.TERM), Signal.TERM);
        var _ = own.listenUnnamed(PoolKind.BATCH, stop);
      }
      termination =
          new CommandSignals(
              (cause, signal) -> {
                events.ifPresent(log -> log.gotSignal(signal));
                scheduler.cancel(cause, signal);
              });
      termination.install();
      CommandSignals.handleSuspend(scheduler::signal, pool::suspend);
      CommandSignals.forward(forwarded, scheduler::signal);
      CommandSignals.forwardFromSlurm(pool);
      // A file's warnings came with its check. Lines from stdin have had none.
      Set<String> told = ConcurrentHashMap.newKeySet();
      Consumer<String> warn =
          text -> {
            if (total.isEmpty() && told.size() < BatchFileChecker.MAX_SHOWN && told.add(text)) {
              standardStreams.notice(text);
            }
          };
      stopCause = scheduler.run(lines, next -> parse(line, next, warn));
      standardStreams.status("");
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    boolean quiet =
        (line.all().has(Option.QUIET) && progress.allPassed() && stopCause.isEmpty())
            || stopCause.filter(Console::isClosedOutput).isPresent();
    events.flatMap(EventLog::loss).ifPresent(standardStreams::notice);
    termination.await(standardStreams.say(quiet ? List.of() : progress.summary(stopCause)), false);
    termination.reraise();
    return stopCause.map(Failure::status).orElse(progress.allPassed() ? 0 : 1);
  }

  /** With no cluster, the batch runs in the lasting pool that it names. */
  private static PoolBackend pool(
      CommandLine line,
      Optional<Cluster> cluster,
      StandardStreams standardStreams,
      Optional<EventLog> events)
      throws JobException {
    if (cluster.isEmpty()) {
      return RemotePool.connect(line.all().last(Option.POOL).orElseThrow().text());
    }
    Caller caller = line.caller();
    Consumer<String> say = text -> standardStreams.say(text.lines().toList(), () -> {});
    return LocalPool.open(
        cluster.get(), true, caller.environment(), caller.directory(), say, events);
  }

  private static int readStdin() {
    try {
      return System.in.read();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
