package dev.convene.cli.watch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.launch.Outputs;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.show.Json;
import dev.convene.cli.show.Table;
import dev.convene.runtime.Attachment;
import dev.convene.runtime.console.Desk;
import dev.convene.runtime.control.Engine;
import dev.convene.runtime.inspect.Diagnosis;
import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Survey;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.text.Ranges;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The commands that ask a job one thing, or tell it one. */
public final class WatchCommands {
  private static final Duration STACK_LIMIT = Duration.ofSeconds(20);

  private final CommandLine line;
  private final Consumer<String> warn;
  private final boolean json;

  private WatchCommands(CommandLine line, Consumer<String> warn) {
    this.line = line;
    this.warn = warn;
    json = line.all().has(Option.JSON);
  }

  public static int run(String name, CommandLine line, Consumer<String> warn) throws JobException {
    Set<Option> suitable =
        switch (name) {
          case "top" -> Set.of(Option.JSON, Option.ONCE);
          case "kill" -> Set.of(Option.SIGNAL, Option.SOME_RANKS);
          case "release" -> Set.of();
          default -> Set.of(Option.JSON);
        };
    WatchCommands commands =
        new WatchCommands(
            line.only(
                name,
                option -> name.equals("attach") ? option.isForAttach() : suitable.contains(option)),
            warn);
    if (name.equals("ps") && line.operands().isEmpty()) {
      Desk.print(commands.jobs(Sighting.all(warn)));
      return 0;
    }
    Sighting job = Sighting.find(line.operands(), warn);
    switch (name) {
      case "ps" -> Desk.print(commands.ranks(job));
      case "why" -> Desk.print(commands.why(job));
      case "top" -> Top.run(job, commands.json, line.all().has(Option.ONCE));
      case "release" -> commands.release(job);
      case "kill" -> commands.kill(job);
      default -> {
        return commands.attach(job);
      }
    }
    return 0;
  }

  private byte[] jobs(List<Sighting> jobs) {
    Table table = new Table("JOB", "STATE", "RANKS", "HOSTS", "TIME", "COMMAND");
    jobs.forEach(
        job ->
            table.add(
                job.id(),
                lower(job.status().state()),
                job.status().ranks(),
                job.status().hosts(),
                Table.time(job.status().age()),
                String.join(" ", job.status().command())));
    return !json
        ? RawText.encode(table.toString())
        : Json.line(
            out ->
                Json.objects(
                    out,
                    "jobs",
                    jobs,
                    job -> {
                      out.writeStringField("job", job.id());
                      out.writeStringField("state", lower(job.status().state()));
                      out.writeNumberField("ranks", job.status().ranks());
                      out.writeNumberField("hosts", job.status().hosts());
                      out.writeNumberField("seconds", job.status().age().toSeconds());
                      Json.strings(out, "command", job.status().command());
                    }));
  }

  private byte[] ranks(Sighting job) throws JobException {
    Survey survey = job.survey(new Errand.States());
    survey.problems().forEach(warn);
    Table table = new Table("RANK", "HOST", "PID", "STATE", "WAITS");
    survey
        .ranks()
        .forEach(
            rank ->
                table.add(
                    rank.rank(),
                    rank.host(),
                    rank.pid(),
                    rank.state(),
                    rank.waitsFor().isEmpty() ? "-" : rank.waitsFor()));
    return !json
        ? RawText.encode(table.toString())
        : Json.line(
            out -> {
              out.writeStringField("job", job.id());
              Json.objects(
                  out,
                  "ranks",
                  survey.ranks(),
                  rank -> {
                    out.writeNumberField("rank", rank.rank());
                    out.writeStringField("host", rank.host());
                    out.writeNumberField("pid", rank.pid());
                    out.writeStringField("state", rank.state().toString());
                    out.writeStringField("waits", rank.waitsFor());
                  });
            });
  }

  private byte[] why(Sighting job) throws JobException {
    Diagnosis diagnosis = Diagnosis.of(job.survey(new Errand.Stacks(STACK_LIMIT)));
    if (diagnosis.groups().isEmpty()) {
      throw new JobException("the ranks of " + job.id() + " have all ended");
    }
    return !json
        ? RawText.encode(String.join("\n", diagnosis.lines()) + "\n")
        : Json.line(
            out -> {
              out.writeStringField("job", job.id());
              Json.objects(
                  out,
                  "groups",
                  diagnosis.groups(),
                  group -> {
                    Survey.Place place = group.place().orElse(new Survey.Place("", List.of(), ""));
                    Json.numbers(out, "ranks", group.ranks().stream().boxed().toList());
                    Json.strings(out, "hosts", group.hosts());
                    out.writeStringField("state", group.state().toString());
                    out.writeStringField("waits", group.waitsFor());
                    out.writeStringField("call", place.call());
                    Json.strings(out, "callers", place.callers());
                    out.writeStringField("problem", place.problem());
                  });
            });
  }

  private void release(Sighting job) throws JobException {
    if (job.survey(new Errand.Release()).ranks().isEmpty()) {
      warn.accept(job.id() + " was not held");
    }
  }

  /** With neither option, the whole job ends as it would on SIGTERM to Convene. */
  private void kill(Sighting job) throws JobException {
    Setting named = line.all().last(Option.SIGNAL).orElse(null);
    boolean whole = named == null && !line.all().has(Option.SOME_RANKS);
    Engine.await(
        job.pool()
            .kill(
                job.status().id(),
                named == null ? Signal.TERM : signal(named),
                whole ? Optional.empty() : Optional.of(job.ranks(line.all()))));
    if (line.operands().isEmpty()) {
      warn.accept(
          (whole ? "ending " : "signalled ")
              + job.id()
              + ", which runs "
              + RawText.quoted(String.join(" ", job.status().command())));
    }
  }

  private int attach(Sighting job) throws JobException {
    Setting stdin = line.all().last(Option.STDIN).orElse(null);
    int reader = stdin == null ? -1 : Ranges.number(stdin.text());
    if (stdin != null && (reader < 0 || reader >= job.status().ranks())) {
      throw stdin.needs("one rank, from 0 to " + (job.status().ranks() - 1));
    }
    return Attachment.run(
        job.pool(), job.status().id(), job.ranks(line.all()), reader, new Outputs(line).style());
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

  private static String lower(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
