package dev.convene.cli.launch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.LayoutBuilder;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Mapping;
import dev.convene.runtime.job.Seat;
import dev.convene.runtime.plan.dialect.DialectRules;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import dev.convene.runtime.plan.hosts.Distribution;
import dev.convene.runtime.plan.hosts.Hosts;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;

/**
 * The options that map, number and bind ranks. It also keeps those that affect {@link HostLists}.
 */
final class PlacementOptions {
  private final LayoutBuilder builder = new LayoutBuilder();
  private final Settings all;
  private final DialectRules dialect;
  private final DialectDefaults exact;
  private final Consumer<String> warn;
  private final boolean hydra;
  private final boolean pooled;
  private OptionalInt slotsPerEntry = OptionalInt.empty();
  private Optional<String> rankfile = Optional.empty();
  private Optional<String> sequenceFile = Optional.empty();
  private Optional<HardwareMapping> hardwareMapping = Optional.empty();
  private boolean sequential;
  private boolean noLocal;

  /** {@code given} are the typed options that hold for the program, after those of variables. */
  PlacementOptions(CommandLine line, List<Setting> given, Consumer<String> warn)
      throws JobException {
    this.warn = warn;
    hydra = line.hydra();
    pooled = line.all().has(Option.POOL);
    dialect = line.dialect().rules;
    exact = new DialectDefaults(dialect, pooled);
    List<Setting> both = new ArrayList<>(line.implied().list());
    both.addAll(given);
    all = new Settings(both);
    if (!choosesMapping(all)
        && Distribution.isCyclic(line.caller().environment(), line.programs().size(), warn)) {
      builder.mapBy("node");
    }
    boolean maps =
        new Settings(given)
            .last(Option.MAP_BY, Option.PER_HOST, Option.ONE_PER_HOST, Option.PER_PACKAGE)
            .isPresent();
    for (Setting setting : line.implied().list()) {
      // A flag overrides a variable's mapping. Qualifiers alone, such as :PE=2, always apply.
      boolean overridden =
          setting.option() == Option.MAP_BY
              ? maps && !setting.text().startsWith(":")
              : setting.option() == Option.BIND_TO && choosesCores(new Settings(given));
      if (!overridden) {
        apply(setting);
      }
    }
    for (Setting setting : given) {
      apply(setting);
    }
    Optional<Setting> perHost = all.last(Option.PER_HOST, Option.ONE_PER_HOST);
    if (hardwareMapping.isPresent()) {
      refuseSecondCount(new Settings(given), hardwareMapping.get());
    }
    if (perHost.isPresent()) {
      perHost(perHost.get());
    }
    if (hardwareMapping.isPresent() && hardwareMapping.get().isAuto()) {
      builder.rankBy("slot");
    }
    threads(new Settings(given));
    // The ranking may refer to the mapping, so it comes after it.
    for (Setting setting : all.all(Option.RANK_BY)) {
      exact.rankBy(setting.text(), builder);
    }
    if ((hydra && hardwareMapping.isEmpty() && !all.has(Option.RANKS_PER_GPU)) || sequential) {
      builder.cycle();
    }
  }

  /** {@code programs} are the placements of the job's programs, if they differ. */
  Layout layout(List<Seat> seats, List<LayoutOptions.Program> programs) {
    Layout layout = builder.seats(seats).build();
    // A count for each host must not be lowered to fit its GPUs or memory.
    boolean counted =
        slotsPerEntry.isPresent()
            && all.last(Option.GPUS, Option.RANKS_PER_GPU, Option.MEMORY).isPresent();
    return dialect == DialectRules.CONVENE && programs.isEmpty() && !counted
        ? layout
        : exact.complete(
            layout, all, programs, hardwareMapping.isPresent() || HardwareOptions.takesGpus(all));
  }

  Optional<HardwareMapping> hardwareMapping() {
    return hardwareMapping;
  }

  boolean isSequential() {
    return sequential;
  }

  /** The number of slots that overrides that of every host entry. */
  OptionalInt slotsPerEntry() {
    return sequential ? OptionalInt.of(1) : slotsPerEntry;
  }

  /** Combines the entries of one host: never for seq, if adjacent for Hydra, and else always. */
  List<HostEntry> counted(List<HostEntry> entries) {
    return sequential ? entries : hydra ? Hosts.runs(entries) : Hosts.merged(entries);
  }

  /** The hostfile that a sequential mapping names. */
  Optional<String> sequenceFile() {
    return sequenceFile;
  }

  Optional<String> rankfile() {
    return rankfile;
  }

  boolean noLocal() {
    return noLocal;
  }

  /** Whether an option says which ranks go to which host. A lone {@code :PE=2} does not. */
  private static boolean choosesMapping(Settings all) {
    for (Setting setting : all.all(Option.MAP_BY)) {
      if (!setting.text().startsWith(":")) {
        return true;
      }
    }
    return all.last(
            Option.RANK_BY,
            Option.PER_HOST,
            Option.ONE_PER_HOST,
            Option.PER_PACKAGE,
            Option.RANKFILE)
        .isPresent();
  }

  /** Whether an option gives each rank cores of its own, and so overrides a default binding. */
  private static boolean choosesCores(Settings given) {
    Setting mapping = given.last(Option.MAP_BY).orElse(null);
    return given.has(Option.THREADS)
        || (mapping != null && words(mapping).getFirst().equalsIgnoreCase("auto"));
  }

  private static void refuseSecondCount(Settings given, HardwareMapping mapping)
      throws JobException {
    Optional<Setting> count =
        mapping.isAuto()
            ? given.last(Option.PER_PACKAGE)
            : given.last(Option.PER_PACKAGE, Option.PER_HOST, Option.ONE_PER_HOST);
    if (count.isPresent()) {
      throw new JobException(
          count.get().flag()
              + " cannot go with "
              + mapping.setting().flag()
              + " "
              + RawText.printable(mapping.setting().text()));
    }
  }

  private void apply(Setting setting) throws JobException {
    if (dialect.has(DialectRules.Trait.PINS)
        && ((setting.option() == Option.MAP_BY
                && HardwareMapping.take(setting, words(setting)).isEmpty())
            || (setting.option() == Option.BIND_TO && !setting.flag().endsWith("-binding")))) {
      warn.accept(
          setting.flag() + " is ignored: Intel MPI pins ranks by I_MPI_PIN_DOMAIN and the like");
      return;
    }
    switch (setting.option()) {
      case PER_PACKAGE -> builder.perPart(setting.count(), Level.PACKAGE);
      case MAP_BY -> mapBy(setting);

      case BIND_TO -> builder.bindTo(setting.text());
      case CPUS_PER_RANK -> builder.cpusPerRank(setting.count());
      case CPU_SET -> builder.cpus(setting.text());
      case HWTHREADS -> builder.hwthreads();
      case RANKFILE -> rankfile = Optional.of(setting.path());
      case OVERSUBSCRIBE, NO_OVERSUBSCRIBE ->
          builder.oversubscribe(setting.option() == Option.OVERSUBSCRIBE);
      case NO_LOCAL -> noLocal = true;
      case UNIVERSE -> universe(setting);
      default -> {} // An option of another topic, or one that the constructor applies.
    }
  }

  /** Applies {@code --threads}, unless it is a default and the line gives a number of cores. */
  private void threads(Settings given) throws JobException {
    Setting threads = all.last(Option.THREADS).orElse(null);
    if (threads == null) {
      return;
    }
    boolean typed = given.has(Option.CPUS_PER_RANK);
    for (Setting mapping : given.all(Option.MAP_BY)) {
      typed |= mapping.text().toLowerCase(Locale.ROOT).contains("pe=");
    }
    int cores = builder.build().mapping().cpusPerRank();
    if (!typed) {
      builder.cpusPerRank(threads.count());
    } else if (given.has(Option.THREADS) && cores != threads.count()) {
      throw new JobException(
          threads.flag()
              + " gives each rank "
              + threads.count()
              + " cores, and another option gives it "
              + cores
              + "; for fewer threads than cores, set OMP_NUM_THREADS");
    }
  }

  private static List<String> words(Setting mapping) {
    return new ArrayList<>(List.of(mapping.text().split(":", -1)));
  }

  /** Applies {@code -N}. With Hydra or with another mapping, it sets each host's slots. */
  private void perHost(Setting setting) throws JobException {
    int count = setting.values().isEmpty() ? 1 : setting.count();
    Mapping mapping = builder.build().mapping();
    if ((hydra && !pooled) || (mapping.level().isPresent() && mapping.perPart() == 0)) {
      slotsPerEntry = OptionalInt.of(count);
    } else if (mapping.perPart() == 0) {
      builder.perPart(count, Level.NODE);
    } else {
      throw new JobException(
          setting.flag() + " cannot go with a mapping that gives a number of ranks too");
    }
  }

  /** Hydra's "system" and "infinite" both mean the default, which is the number of slots. */
  private void universe(Setting setting) throws JobException {
    if (!setting.text().equalsIgnoreCase("system")
        && !setting.text().equalsIgnoreCase("infinite")) {
      builder.universe(setting.count());
    }
  }

  private void mapBy(Setting setting) throws JobException {
    List<String> words = words(setting);
    noLocal |= words.removeIf("nolocal"::equalsIgnoreCase);
    if (!words.isEmpty() && !words.getFirst().isEmpty()) {
      hardwareMapping = HardwareMapping.take(setting, words);
    }
    String first = words.isEmpty() ? "" : words.getFirst().toLowerCase(Locale.ROOT);
    sequential = first.equals("seq");
    if (sequential || first.equals("rankfile")) {
      Optional<String> file =
          words.stream().filter(word -> word.regionMatches(true, 0, "file=", 0, 5)).findFirst();
      file.ifPresent(words::remove);
      if (sequential) {
        sequenceFile = file.map(word -> word.substring(5));
      } else {
        rankfile =
            Optional.of(
                file.orElseThrow(() -> setting.needs("the file, as in rankfile:file=NAME"))
                    .substring(5));
      }
      words.set(0, "");
    }
    builder.mapBy(String.join(":", words));
  }
}
