package dev.convene.cli.launch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.cli.options.Variables;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.dialect.DialectRules.Trait;
import dev.convene.runtime.text.Globs;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Builds each program's environment. Later sources override earlier ones: the caller's variables
 * that are passed on, {@code --prefix}, {@code --mca}, the job's options, and the program's own
 * options. Errors and warnings name variables, but never show their values.
 */
final class EnvironmentOptions {
  private static final List<Option> EDITS =
      List.of(Option.EXPORT, Option.UNSET, Option.PREPEND, Option.APPEND);

  private final CommandLine line;
  private final Variables callerVariables;
  private final Consumer<String> warn;
  private final Set<String> reportedMissing = new HashSet<>();
  private final List<Setting> parameters;
  private final List<Setting> jobSettings;
  private final Optional<Setting> inherits;
  private final List<String> forwarded;
  private final List<String> excluded;

  EnvironmentOptions(CommandLine line, Consumer<String> warn) {
    this.line = line;
    this.callerVariables = line.variables();
    this.warn = warn;
    parameters = line.all().all(Option.MCA, Option.PMIX_MCA);
    jobSettings = jobSettings();
    inherits =
        line.all().last(Option.JOB_INHERITS_ALL, Option.JOB_INHERITS_NONE, Option.JOB_INHERITS);
    forwarded = patterns(Option.FORWARD);
    excluded = patterns(Option.EXCLUDE);
  }

  /** The environment of one program. {@code directory} is its {@code --wdir}, if it has one. */
  Environment of(int index, Optional<String> directory) throws JobException {
    Settings own = line.programs().get(index).own();
    Builder builder = new Builder();
    inherit(own, builder);
    directory.ifPresent(path -> builder.chosen.put("PWD", path));

    own.last(Option.CLASS_PATH).ifPresent(path -> builder.chosen.put("CLASSPATH", path.text()));
    Optional<Setting> prefix =
        own.last(Option.PREFIX)
            .or(() -> line.programs().getFirst().own().last(Option.PREFIX))
            .or(() -> line.implied().last(Option.PREFIX));
    if (prefix.isPresent()) {
      String root = line.caller().resolve(prefix.get().path());
      builder.join("PATH", root + "/bin", ":", true);
      builder.join("LD_LIBRARY_PATH", root + "/lib", ":", true);
    }

    Optional<Setting> binding =
        own.has(Option.BIND_TO) ? own.last(Option.BIND_TO) : line.all().last(Option.BIND_TO);
    if (binding.isPresent() && binding.get().text().equalsIgnoreCase("none")) {
      // Otherwise a rank of Open MPI 4 that finds a policy in its variables or files binds itself.
      builder.chosen.put("OMPI_MCA_hwloc_base_binding_policy", "none");
    }
    for (Setting setting : parameters) {
      builder.chosen.put(
          (setting.option() == Option.MCA ? "OMPI_MCA_" : "PMIX_MCA_")
              + name(setting, setting.text()),
          setting.second());
    }
    for (Setting setting : jobSettings) {
      apply(setting, builder);
    }
    for (Setting setting : own.list()) {
      if (setting.option() == Option.VARIABLE
          || ((index > 0 || !firstEditsAll()) && EDITS.contains(setting.option()))) {
        apply(setting, builder);
      }
    }
    return new Environment(builder.inherited.map(), builder.chosen, builder.withheld.map());
  }

  /** The edits for all programs: {@code -genv}, and those that stand before the first program. */
  private List<Setting> jobSettings() {
    List<Setting> settings =
        line.implied()
            .all(Option.EXPORT, Option.UNSET, Option.PREPEND, Option.APPEND, Option.JOB_VARIABLE);
    for (int index = 0; index < line.programs().size(); index++) {
      for (Setting setting : line.programs().get(index).own().list()) {
        if (setting.option() == Option.JOB_VARIABLE
            || (index == 0 && firstEditsAll() && EDITS.contains(setting.option()))) {
          settings.add(setting);
        }
      }
    }
    return settings;
  }

  private boolean firstEditsAll() {
    return !line.dialect().has(Trait.EXPORT_IS_FOR_ONE_PROGRAM);
  }

  private void inherit(Settings own, Builder builder) {
    Setting choice =
        own.last(Option.INHERITS_ALL, Option.INHERITS_NONE, Option.INHERITS)
            .or(() -> inherits)
            .orElse(null);
    boolean all =
        choice == null
            || choice.option() == Option.INHERITS_ALL
            || choice.option() == Option.JOB_INHERITS_ALL;
    Variables passed = callerVariables.without(excluded);
    for (Setting setting : own.all(Option.PROGRAM_EXCLUDE)) {
      passed = passed.without(setting.items());
    }
    if (all) {
      builder.inherited = passed;
      return;
    }
    List<String> included = new ArrayList<>(forwarded);
    if (choice != null && !choice.values().isEmpty()) {
      included.addAll(choice.items());
    }
    builder.inherited = passed.matching(included);
    builder.withheld = passed.without(included);
  }

  private List<String> patterns(Option option) {
    List<String> patterns = new ArrayList<>();
    for (Setting setting : line.all().all(option)) {
      patterns.addAll(setting.items());
    }
    return patterns;
  }

  private void apply(Setting setting, Builder builder) throws JobException {
    String text = setting.text();
    switch (setting.option()) {
      case EXPORT -> export(setting, builder);
      case UNSET -> builder.unset(List.of(text));
      case PREPEND, APPEND -> {
        int bracket = text.endsWith("]") ? text.indexOf('[') : -1;
        String separator = bracket < 0 ? ":" : text.substring(bracket + 1, text.length() - 1);
        builder.join(
            name(setting, bracket < 0 ? text : text.substring(0, bracket)),
            setting.second(),
            separator,
            setting.option() == Option.PREPEND);
      }
      case VARIABLE, JOB_VARIABLE -> builder.chosen.put(name(setting, text), setting.second());
      default -> throw new IllegalArgumentException("not an edit of a variable: " + setting.flag());
    }
  }

  private void export(Setting setting, Builder builder) throws JobException {
    String text = setting.text();
    int equals = text.indexOf('=');
    String pattern = name(setting, equals < 0 ? text : text.substring(0, equals));
    if (equals >= 0) {
      builder.chosen.put(pattern, text.substring(equals + 1));
      return;
    }
    Map<String, String> found = named(pattern);
    // A value that an earlier option has set is kept.
    found.forEach(builder.chosen::putIfAbsent);
    if (found.isEmpty()
        && !pattern.contains("*")
        && !builder.chosen.containsKey(pattern)
        && reportedMissing.add(pattern)) {
      warn.accept(
          setting.flag()
              + " "
              + RawText.printable(pattern)
              + ": there is no such variable to pass on");
    }
  }

  /** The caller's variables that a name or pattern stands for. A plain name needs no search. */
  private Map<String, String> named(String pattern) {
    if (pattern.contains("*") || pattern.contains("?")) {
      return callerVariables.matching(List.of(pattern)).map();
    }
    String value = callerVariables.map().get(pattern);
    return value == null ? Map.of() : Map.of(pattern, value);
  }

  private static String name(Setting setting, String name) throws JobException {
    if (name.isEmpty() || name.indexOf('=') >= 0) {
      throw new JobException(setting.flag() + " needs a name first, with no = in it");
    }
    return name;
  }

  /** The three maps of an {@link Environment}, while options change them. */
  private static final class Builder {
    final Map<String, String> chosen = new LinkedHashMap<>();
    Variables inherited = Variables.NONE;
    Variables withheld = Variables.NONE;

    void unset(List<String> patterns) {
      inherited = inherited.without(patterns);
      withheld = withheld.without(patterns);
      chosen.keySet().removeIf(name -> Globs.matches(name, patterns));
    }

    void join(String name, String value, String separator, boolean before) {
      String old = chosen.getOrDefault(name, inherited.map().getOrDefault(name, ""));
      chosen.put(
          name, old.isEmpty() ? value : before ? value + separator + old : old + separator + value);
    }
  }
}
