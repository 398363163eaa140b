package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The options in the site's file and then in the user's. They go before those that variables stand
 * for, so variables and flags override them. A launch with neither file pays one {@code lstat} for
 * each.
 */
public record DefaultOptions(List<Entry> entries) {
  private static final DefaultOptions NONE = new DefaultOptions(List.of());

  /** An option, and the line that has it. */
  public record Entry(String file, int line, Setting setting) {
    public String origin() {
      return RawText.printable(file) + ", line " + line;
    }

    /** Its words for a dry run, with no value of a variable, since that may be a secret. */
    public List<String> shown() {
      Option option = setting.option();
      if (option == Option.IGNORED) {
        return List.of(setting.flag().split(" ", -1));
      }
      List<String> words = new ArrayList<>(List.of(setting.ownFlag()));
      if (option.arity() == 2) {
        words.addAll(List.of(setting.text(), "..."));
      } else if (option == Option.EXPORT && setting.text().contains("=")) {
        words.add(setting.text().split("=", 2)[0] + "=...");
      } else {
        words.addAll(setting.values());
      }
      return words;
    }
  }

  /** Reads the files, if the command starts jobs or hosts and has no {@code --no-config}. */
  public static DefaultOptions read(CommandLine line) throws JobException {
    if (!line.subcommand().accepts(Option.NO_CONFIG) || line.all().has(Option.NO_CONFIG)) {
      return NONE;
    }
    List<Entry> entries = new ArrayList<>();
    for (String file : files(line.caller().environment())) {
      if (Invocation.exists(file)) {
        entries.addAll(of(line.caller().files().text(file)).entries());
      }
    }
    return new DefaultOptions(entries);
  }

  public static DefaultOptions of(TextFile file) throws JobException {
    List<Entry> entries = new ArrayList<>();
    for (TextFile.Line line : file.lines()) {
      try {
        for (Setting setting : settings(line.words())) {
          entries.add(new Entry(line.file(), line.number(), setting));
        }
      } catch (JobException e) {
        throw line.error(e.failure().message());
      }
    }
    return new DefaultOptions(entries);
  }

  /**
   * The line with these options. Each gets its origin into its flag, which errors about its value
   * quote. No spelling selects Hydra's dialect, since that would change what every line means.
   */
  public CommandLine addTo(CommandLine line) throws JobException {
    if (entries.isEmpty()) {
      return line;
    }
    List<Setting> settings = new ArrayList<>();
    for (Entry entry : entries) {
      Setting given = entry.setting();
      settings.add(
          new Setting(given.option(), entry.origin() + ": " + given.flag(), given.values(), false));
    }
    return line.withDefaults(settings);
  }

  /** Some errors quote a value and not its flag. If a default has that value, this says where. */
  public JobException explain(JobException error) {
    String message = error.failure().message();
    for (Entry entry : entries.reversed()) {
      Setting setting = entry.setting();
      if (setting.option().arity() == 1
          && message.contains(RawText.quoted(setting.text()))
          && !message.contains(RawText.printable(entry.file()))) {
        return new JobException(
            error.failure().status(),
            message + " (see " + setting.flag() + " in " + entry.origin() + ")");
      }
    }
    return error;
  }

  private static List<String> files(Map<String, String> environment) {
    List<String> files = new ArrayList<>();
    String installation = System.getProperty("convene.home");
    if (installation != null) {
      files.add(installation + "/conf/defaults");
    }
    String config = environment.getOrDefault("XDG_CONFIG_HOME", "");
    String home = environment.getOrDefault("HOME", "");
    // The XDG Base Directory Specification counts a relative path as unset.
    if (config.startsWith("/")) {
      files.add(config + "/convene/defaults");
    } else if (home.startsWith("/")) {
      files.add(home + "/.config/convene/defaults");
    }
    return files;
  }

  private static List<Setting> settings(List<String> words) throws JobException {
    List<CommandLine.Program> programs = CommandLine.programs(words);
    List<String> rest = programs.getFirst().command();
    if (programs.size() > 1 || !rest.isEmpty()) {
      throw new JobException(
          RawText.quoted(rest.isEmpty() ? ":" : rest.getFirst())
              + " is not an option; write options as on a command line, such as --timeout 60");
    }
    List<Setting> settings = programs.getFirst().own().list();
    for (Setting setting : settings) {
      if (!canBeDefault(setting.option())) {
        throw new JobException(
            setting.flag() + " cannot be a default; give it on the command line");
      }
    }
    return settings;
  }

  /** Whether it can hold for every job and each of its programs, alone or in a batch. */
  private static boolean canBeDefault(Option option) {
    return switch (option) {
      case VARIABLE, INHERITS_ALL, INHERITS_NONE, INHERITS, EVENT_LOG, NO_CONFIG, JOB_NAME -> false;
      default ->
          option.isForJob()
              && !option.isForOneJob()
              && option.topic != Option.Topic.PROGRAM
              && option.topic != Option.Topic.POOLS;
    };
  }
}
