package dev.convene.cli.jobs;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.launch.OutputOptions;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.core.inspect.Diagnosis;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.main.AttachedJob;
import dev.convene.runtime.os.FullScreen;
import dev.convene.runtime.text.Commands;
import dev.convene.runtime.text.Ranges;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The commands that ask a job one thing, or tell it one. */
public final class JobCommands {
  private static final Duration STACK_LIMIT = Duration.ofSeconds(20);
  private static final Duration FIRST_INTERVAL = Duration.ofMillis(500);

  private final CommandLine line;
  private final Consumer<String> warn;

  private JobCommands(CommandLine line, Consumer<String> warn) {
    this.line = line;
    this.warn = warn;
  }

  public static int run(String name, CommandLine line, Consumer<String> warn) throws JobException {
    Set<Option> suitable =
        switch (name) {
          case "top" -> Set.of(Option.JSON, Option.ONCE);
          case "kill" -> Set.of(Option.SIGNAL, Option.SOME_RANKS);
          case "release" -> Set.of();
          default -> Set.of(Option.JSON);
        };
    JobCommands commands =
        new JobCommands(
            line.only(
                name,
                option -> name.equals("attach") ? option.isForAttach() : suitable.contains(option)),
            warn);
    boolean json = line.all().has(Option.JSON);
    Listing listing = json ? new JsonListing() : new TextListing();
    if (name.equals("ps") && line.operands().isEmpty()) {
      JobSearch search = JobSearch.everywhere();
      search.warnings().forEach(warn);
      StandardStreams.print(listing.jobs(search.jobs()));
      return 0;
    }
    FoundJob job = JobSearch.find(line.operands());
    switch (name) {
      case "ps" ->
          StandardStreams.print(
              listing.ranks(job.id(), commands.survey(job, new InspectRequest.States()).ranks()));
      case "why" ->
          StandardStreams.print(
              listing.diagnosis(
                  job.id(),
                  Diagnosis.of(commands.survey(job, new InspectRequest.Stacks(STACK_LIMIT)))));
      case "top" -> commands.top(job, listing, json || line.all().has(Option.ONCE));
      case "release" -> commands.release(job.launched());
      case "kill" -> commands.kill(job);
      default -> {
        return commands.attach(job.launched());
      }
    }
    return 0;
  }

  private Inspection survey(FoundJob job, InspectRequest inspectRequest) throws JobException {
    Inspection inspection = job.launched().inspect(inspectRequest);
    inspection.problems().forEach(warn);
    return inspection;
  }

  private void top(FoundJob job, Listing listing, boolean once) throws JobException {
    Inspection first = job.launched().inspect(new InspectRequest.Samples());
    LockSupport.parkNanos(FIRST_INTERVAL.toNanos());
    Inspection second = survey(job, new InspectRequest.Samples());
    if (once || !FullScreen.isAvailable()) {
      StandardStreams.print(listing.stats(job.id(), JobStats.between(first, second)));
    } else if (Top.follow(job, first, second)) {
      warn.accept(job.id() + " has ended");
    }
  }

  private void release(FoundJob job) throws JobException {
    Inspection freed = PoolBackend.await(job.send(new InspectRequest.Release()));
    if (!freed.problems().isEmpty()) {
      throw new JobException(freed.problems().getFirst());
    } else if (freed.ranks().isEmpty()) {
      warn.accept(job.id() + " was not held");
    }
  }

  /** With neither option, the whole job ends as it would on SIGTERM to Convene. */
  private void kill(FoundJob job) throws JobException {
    Setting named = line.all().last(Option.SIGNAL).orElse(null);
    boolean whole = named == null && !line.all().has(Option.SOME_RANKS);
    PoolBackend.await(
        job.pool()
            .kill(
                job.status().id(),
                named == null ? Signal.TERM : signal(named),
                whole ? Optional.empty() : Optional.of(job.launched().ranks(line.all()))));
    if (line.operands().isEmpty()) {
      warn.accept(
          (whole ? "ending " : "signalled ")
              + job.id()
              + ", which runs "
              + RawText.quoted(Commands.format(job.status().command())));
    }
  }

  private int attach(FoundJob job) throws JobException {
    Setting stdin = line.all().last(Option.STDIN).orElse(null);
    int reader = stdin == null ? -1 : Ranges.number(stdin.text());
    if (stdin != null && (reader < 0 || reader >= job.status().ranks())) {
      throw stdin.needs("one rank, from 0 to " + (job.status().ranks() - 1));
    }
    return AttachedJob.run(
        job.pool(),
        job.status().id(),
        job.ranks(line.all()),
        reader,
        new OutputOptions(line).style());
  }

  private static Signal signal(Setting setting) throws JobException {
    String word = setting.text().toUpperCase(Locale.ROOT);
    return Stream.of(Signal.values())
        .filter(
            signal ->
                List.of(signal.name(), signal.toString(), String.valueOf(signal.number()))
                    .contains(word))
        .findFirst()
        .orElseThrow(() -> setting.needs("a signal, such as TERM, SIGUSR1 or 9"));
  }
}
