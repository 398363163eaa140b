package dev.convene.cli.batch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.main.CommandSignals;
import dev.convene.runtime.plan.hosts.TextFile;
import dev.convene.runtime.pool.Pool;
import dev.convene.runtime.text.Ranges;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** {@code convene batch FILE}. */
public final class BatchCommand {
  private BatchCommand() {}

  /**
   * Returns 0 if all jobs passed and 1 if any failed. Where the batch stopped short, the status
   * says why.
   */
  public static int run(CommandLine given, Consumer<String> warn) throws JobException {
    CommandLine line =
        given.only(
            "batch", option -> option.isForBatch() || (option.isForJob() && !option.isForOneJob()));
    Settings all = line.all();
    if (line.operands().size() != 1) {
      throw new JobException("usage: convene batch [OPTIONS] FILE, where - is stdin");
    } else if (all.has(Option.RESUME) && !all.has(Option.LOG)) {
      throw new JobException("--resume needs the --log FILE of the earlier run");
    }
    if (all.has(Option.POOL)) {
      line.only(
          "a batch in a pool, whose hosts are up already", option -> !option.isFixedAtPoolStart());
    }
    int retries = retries(all);
    Optional<String> folder = path(all, Option.OUTPUT_DIRECTORY);
    Optional<String> logName = path(all, Option.LOG);
    // A mistake in the batch's own options is not one of each line.
    OutputStyle style = ParsedJob.of(line.forJob(List.of("true")), warning -> {}).style();
    if (!style.files().isEmpty()
        || style.document().flatMap(OutputStyle.Document::file).isPresent()) {
      throw new JobException(
          "every job would write over the same output files; use --output-dir DIR, or name the files on each line");
    }

    String name = line.operands().getFirst();
    boolean counted = folder.isPresent() || logName.isPresent();
    OptionalInt total = OptionalInt.empty();
    Tasks tasks = new Tasks("stdin", System.in, counted);
    if (!name.equals("-")) {
      byte[] file = line.caller().files().read(name);
      TextFile.checkSize(name, file);
      Tasks draft = new Tasks(name, new ByteArrayInputStream(file), true);
      total = OptionalInt.of(new BatchFileChecker(line).check(draft, warn));
      tasks = new Tasks(name, new ByteArrayInputStream(file), counted);
    }
    if (folder.isPresent()) {
      makeFolder(folder.get());
    }
    try (BatchLog log = logName.isPresent() ? BatchLog.open(logName.get()) : null) {
      BatchScheduler.Terms terms =
          new BatchScheduler.Terms(
              line, retries, folder, Optional.ofNullable(log), all.has(Option.RESUME));
      return run(terms, tasks, new BatchProgress(total));
    }
  }

  private static int run(BatchScheduler.Terms terms, Tasks tasks, BatchProgress progress)
      throws JobException {
    StandardStreams standardStreams = new StandardStreams();
    CommandSignals termination;
    Optional<Failure> halted;
    try (Pool pool = pool(terms.options(), standardStreams)) {
      BatchScheduler scheduler = new BatchScheduler(terms, pool, standardStreams, progress);
      termination = new CommandSignals(scheduler::halt);
      termination.install();
      CommandSignals.handleSuspend(scheduler::signal, pool::suspend);
      halted = scheduler.run(tasks);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    boolean quiet =
        (terms.options().all().has(Option.QUIET) && progress.allPassed() && halted.isEmpty())
            || halted.filter(Console::isClosedOutput).isPresent();
    List<String> lines = new ArrayList<>();
    halted.ifPresent(
        cause ->
            lines.addAll(
                ("the batch stopped short: "
                        + (cause instanceof Failure.Cancelled(Signal signal)
                            ? "it got " + signal
                            : cause.message()))
                    .lines()
                    .toList()));
    lines.addAll(progress.summary());
    CompletableFuture<Boolean> said = new CompletableFuture<>();
    standardStreams.say(quiet ? List.of() : lines, () -> said.complete(true));
    (termination.received() ? said.completeOnTimeout(false, 1, TimeUnit.SECONDS) : said).join();
    termination.reraise();
    return halted.map(Failure::status).orElse(progress.allPassed() ? 0 : 1);
  }

  private static Pool pool(CommandLine line, StandardStreams standardStreams) throws JobException {
    Optional<Setting> lasting = line.all().last(Option.POOL);
    return lasting.isPresent()
        ? Pool.connect(lasting.get().text())
        : Pool.open(
            ParsedJob.cluster(line),
            line.caller().environment(),
            remark -> standardStreams.say(remark.lines().toList(), () -> {}));
  }

  /** Now, or every job would fail for the want of it. */
  private static void makeFolder(String name) throws JobException {
    try {
      if (!Files.isWritable(Files.createDirectories(Path.of(name)))) {
        throw new AccessDeniedException(name);
      }
    } catch (IOException | InvalidPathException e) {
      throw new JobException(
          "cannot keep output in " + RawText.quoted(name) + ": " + BatchLog.reason(e));
    }
  }

  private static int retries(Settings all) throws JobException {
    Setting retries = all.last(Option.RETRIES).orElse(null);
    int count = retries == null ? 0 : Ranges.number(retries.text());
    if (retries != null && count < 0) {
      throw retries.needs("a whole number from 0 to 999999999");
    }
    return count;
  }

  private static Optional<String> path(Settings all, Option option) throws JobException {
    Optional<Setting> setting = all.last(option);
    return setting.isPresent() ? Optional.of(setting.get().path()) : Optional.empty();
  }
}
