package dev.convene.cli.launch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.JsonOutput;
import dev.convene.cli.format.XmlOutput;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.client.console.OutputFormat;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.Template;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.plan.dialect.DialectRules;
import dev.convene.runtime.text.Abbreviation;
import dev.convene.runtime.text.Ranges;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** The options that say where a job's input comes from, and how its output is shown and kept. */
public final class OutputOptions {
  private final CommandLine line;
  private final DialectRules.Tags tags;
  private final Map<StreamName, Template> files = new EnumMap<>(StreamName.class);
  private Template tag = new Template("");
  private Optional<OutputStyle.Document> document = Optional.empty();
  private OutputStyle.Verbosity verbosity = OutputStyle.Verbosity.NORMAL;
  private boolean stamped;
  private boolean merged;
  private boolean copied = true;

  public OutputOptions(CommandLine line) throws JobException {
    this.line = line;
    tags = line.dialect().rules.tags;
    for (Setting setting : line.all().list()) {
      apply(setting);
    }
    if (stamped && !tags.time().isEmpty() && document.isEmpty()) {
      tag = new Template(tags.time() + (tag.text().isEmpty() ? tags.end() : tag.text()));
      stamped = false;
    }
    if (merged) {
      files.remove(StreamName.STDERR);
    }
  }

  public OutputStyle style() {
    Map<String, String> variables = line.caller().environment();
    boolean coloured =
        variables.getOrDefault("NO_COLOR", "").isEmpty() && !"dumb".equals(variables.get("TERM"));
    return new OutputStyle(tag, stamped, coloured, document, files, copied, verbosity);
  }

  Streams streams() throws JobException {
    return new Streams(
        stdin(),
        line.all().has(Option.PTY) || line.dialect().has(DialectRules.Trait.STDOUT_IS_TERMINAL),
        merged,
        Streams.Unfinished.HOLD,
        Streams.Unfinished.HOLD);
  }

  /** The job with the ranks of {@code --show-ranks}. They are checked once its size is known. */
  JobSpec withShownRanks(JobSpec spec, Consumer<String> warn) throws JobException {
    Setting setting = line.all().last(Option.SHOW_RANKS).orElse(null);
    if (setting == null || setting.text().equals("all")) {
      return spec;
    }
    List<Integer> ranks =
        Ranges.parse(setting.text())
            .orElseThrow(() -> setting.needs("all, or ranks below 65536 such as 0,2-3"));
    if (!showsOutput()) {
      warn.accept(
          setting.flag() + " hides nothing: all output goes to files, which keep every rank's");
    }
    return JobOptions.of(spec)
        .shownRanks(RankSet.of(ranks.stream().mapToInt(rank -> rank)))
        .applyTo(spec);
  }

  private boolean showsOutput() {
    return !line.all().has(Option.DETACH)
        && !line.all().has(Option.OUTPUT_DIRECTORY)
        && document.flatMap(OutputStyle.Document::file).isEmpty()
        && (copied || files.size() < (merged ? 1 : 2));
  }

  private Stdin stdin() throws JobException {
    Setting setting = line.all().last(Option.STDIN).orElse(null);
    if (setting == null || Ranges.number(setting.text()) >= 0) {
      return new Stdin(setting == null ? 0 : Ranges.number(setting.text()), true);
    }
    return switch (setting.text()) {
      case "all" -> Stdin.ALL;
      case "none" -> Stdin.NONE;
      default -> throw setting.needs("a rank, all or none");
    };
  }

  private void apply(Setting setting) throws JobException {
    switch (setting.option()) {
      case TAG_OUTPUT -> tag = new Template(tags.tag() + tags.end());
      case TAG_PATTERN -> tag = Template.parse(setting.text());
      case TIMESTAMP -> stamped = true;
      case MERGE -> merged = true;
      case QUIET -> verbosity = OutputStyle.Verbosity.QUIET;
      case VERBOSE -> verbosity = OutputStyle.Verbosity.VERBOSE;
      case OUTPUT_FOLDER -> {
        String path = setting.path();
        copied = !path.toLowerCase(Locale.ROOT).endsWith(":nocopy");
        folder(copied ? path : path.substring(0, path.lastIndexOf(':')));
      }
      case STDOUT_PATTERN, STDERR_PATTERN -> {
        files.put(
            setting.option() == Option.STDOUT_PATTERN ? StreamName.STDOUT : StreamName.STDERR,
            Template.parse(setting.path()));
        copied = false;
      }
      case OUTPUT -> {
        for (String item : setting.text().split(",", -1)) {
          directive(setting, item);
        }
      }
      case XML -> document(setting, new XmlOutput(), Optional.empty());
      case XML_FILE -> document(setting, new XmlOutput(), Optional.of(setting.path()));
      case JSON -> document(setting, new JsonOutput(), Optional.empty());
      default -> {} // An option of another topic.
    }
  }

  private void directive(Setting setting, String item) throws JobException {
    String[] words = item.split(":", -1);
    for (String word : words) {
      String[] pair = word.split("=", 2);
      String name =
          Abbreviation.expand(
                  pair[0].toLowerCase(Locale.ROOT),
                  "tag",
                  "tag-detailed",
                  "tag-fullname",
                  "timestamp",
                  "merge-stderr-to-stdout",
                  "directory",
                  "filename")
              + (pair.length == 2 && !pair[1].isEmpty() ? "=" : "");
      switch (name) {
        case "" -> {}
        case "tag" -> tag = new Template(tags.tag() + tags.end());
        case "rank" -> tag = new Template(tags.rank() + tags.end());
        case "tag-detailed", "tag-fullname" -> tag = new Template(tags.detailed() + tags.end());
        case "timestamp" -> stamped = true;
        case "xml" -> document(setting, new XmlOutput(), Optional.empty());
        case "merge-stderr-to-stdout" -> merged = true;
        case "directory=" -> folder(pair[1]);
        case "filename=" -> {
          files.put(StreamName.STDOUT, new Template(Template.literal(pair[1]) + ".%j.%R.out"));
          files.put(StreamName.STDERR, new Template(Template.literal(pair[1]) + ".%j.%R.err"));
        }
        case "copy", "nocopy" -> copied = name.equals("copy");
        default ->
            throw new JobException(
                setting.flag()
                    + ": "
                    + RawText.quoted(word)
                    + " is not tag, timestamp, xml, merge, dir=DIR, file=NAME, copy or nocopy");
      }
    }
  }

  /** Selects XML or JSON. A file that an earlier option has named is kept. */
  private void document(Setting setting, OutputFormat format, Optional<String> file)
      throws JobException {
    if (document.isPresent() && document.get().format().getClass() != format.getClass()) {
      throw new JobException(setting.flag() + ": output can be XML or JSON, but not both");
    }
    document =
        Optional.of(
            new OutputStyle.Document(
                format, file.or(() -> document.flatMap(OutputStyle.Document::file))));
  }

  /** Keeps output in a folder with Open MPI 4's layout, in which the first job is number 1. */
  private void folder(String path) {
    for (StreamName stream : StreamName.values()) {
      files.put(stream, new Template(Template.literal(path) + "/%j/rank.%R/" + stream));
    }
  }
}
