package dev.convene.cli.launch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Seat;
import dev.convene.runtime.plan.dialect.DialectRules;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Decides which placement options hold for which program. An option holds for the whole job,
 * wherever it stands, until two programs differ in one. Then each program has its own, and takes
 * those that it lacks from the first program.
 */
final class ProgramPlacements {
  /** The options that say how many ranks go where. A program's own replace all of the first's. */
  private static final List<Option> MAPPING =
      List.of(Option.MAP_BY, Option.PER_HOST, Option.ONE_PER_HOST, Option.PER_PACKAGE);

  private static final List<Option> PER_PROGRAM =
      List.of(
          Option.MAP_BY,
          Option.PER_HOST,
          Option.ONE_PER_HOST,
          Option.PER_PACKAGE,
          Option.RANK_BY,
          Option.BIND_TO,
          Option.CPUS_PER_RANK,
          Option.THREADS);

  private final CommandLine line;
  private final List<PlacementOptions> programs = new ArrayList<>();

  ProgramPlacements(CommandLine line, Consumer<String> warn) throws JobException {
    this.line = line;
    List<Setting> all = line.all().list();
    List<Setting> given = new ArrayList<>(all.subList(line.implied().list().size(), all.size()));
    DialectRules rules = line.dialect().rules;
    if (line.programs().size() > 1) {
      refuseDifference(Option.CPU_SET);
      refuseDifference(Option.RANKFILE);
      if (rules.has(DialectRules.Trait.FIRST_PLACEMENT_WINS)) {
        keepOnly(line.programs().getFirst().own(), given, warn);
      } else if (rules.has(DialectRules.Trait.LAST_PLACEMENT_WINS)) {
        keepOnly(new Settings(List.copyOf(given)), given, warn);
      } else if (differ()) {
        for (CommandLine.Program program : line.programs()) {
          programs.add(ofProgram(program.own(), given, warn));
        }
        return;
      }
    }
    programs.add(new PlacementOptions(line, given, warn));
  }

  PlacementOptions of(int program) {
    return programs.get(programs.size() == 1 ? 0 : program);
  }

  /** The job's mapping by its hosts' hardware, if it has one. */
  Optional<HardwareMapping> hardwareMapping() throws JobException {
    Optional<HardwareMapping> first = programs.getFirst().hardwareMapping();
    for (PlacementOptions program : programs) {
      Optional<HardwareMapping> own = program.hardwareMapping();
      if (own.isPresent() != first.isPresent()
          || (own.isPresent() && own.get().ranksPerGpu() != first.orElseThrow().ranksPerGpu())) {
        Setting setting = own.or(() -> first).orElseThrow().setting();
        throw new JobException(
            setting.flag()
                + " "
                + RawText.printable(setting.text())
                + " holds for the whole job, so programs cannot differ in it");
      }
    }
    return first;
  }

  Layout layout(List<Seat> seats) {
    List<LayoutOptions.Program> each = new ArrayList<>();
    if (programs.size() == 1) {
      return programs.getFirst().layout(seats, each);
    }
    boolean ownSlots = false;
    for (PlacementOptions program : programs) {
      ownSlots |= !program.slotsPerEntry().equals(programs.getFirst().slotsPerEntry());
    }
    for (PlacementOptions program : programs) {
      each.add(
          new LayoutOptions.Program(
              program.layout(seats, List.of()), ownSlots && program.slotsPerEntry().isPresent()));
    }
    Layout job = programs.getFirst().layout(seats, each);
    for (LayoutOptions.Program program : each) {
      // A mapping's qualifier says this for the whole job.
      job =
          switch (program.layout().oversubscription()) {
            case ALLOWED -> job.oversubscribed();
            case FORBIDDEN -> job.strict();
            case UNSAID -> job;
          };
    }
    return job;
  }

  private PlacementOptions ofProgram(Settings own, List<Setting> given, Consumer<String> warn)
      throws JobException {
    List<Setting> chosen = new ArrayList<>(given);
    chosen.removeIf(setting -> PER_PROGRAM.contains(setting.option()));
    boolean maps = own.last(MAPPING.toArray(new Option[0])).isPresent();
    for (Option option : PER_PROGRAM) {
      boolean has = MAPPING.contains(option) ? maps : own.has(option);
      chosen.addAll((has ? own : line.programs().getFirst().own()).all(option));
    }
    PlacementOptions placement = new PlacementOptions(line, chosen, warn);
    if (placement.rankfile().isPresent() || placement.isSequential()) {
      throw new JobException(
          "a rankfile or --map-by seq places the whole job, so its programs cannot differ in placement");
    }
    return placement;
  }

  private boolean differ() {
    for (Option option : PER_PROGRAM) {
      if (different(option).isPresent()) {
        return true;
      }
    }
    // No one layout has both -N and ppr, so they must be meant for their own programs.
    boolean perHost = false;
    boolean perPart = false;
    for (CommandLine.Program program : line.programs()) {
      Optional<Setting> mapping = program.own().last(Option.MAP_BY);
      perHost |= program.own().last(Option.PER_HOST, Option.ONE_PER_HOST).isPresent();
      perPart |= program.own().has(Option.PER_PACKAGE);
      perPart |= mapping.isPresent() && mapping.get().text().regionMatches(true, 0, "ppr:", 0, 4);
    }
    return perHost && perPart && (!line.hydra() || line.all().has(Option.POOL));
  }

  /** Leaves the one placement that mpirun has for a job: the last settings of {@code winners}. */
  private void keepOnly(Settings winners, List<Setting> given, Consumer<String> warn) {
    for (CommandLine.Program program : line.programs()) {
      for (Option option : PER_PROGRAM) {
        Setting own = program.own().last(option).orElse(null);
        Setting kept = winners.last(option).orElse(null);
        if (own != null && (kept == null || !isSame(own, kept))) {
          given.removeAll(program.own().all(option));
          warn.accept(
              RawText.printable((own.flag() + " " + String.join(" ", own.values())).strip())
                  + " is ignored: in the dialect "
                  + line.dialect()
                  + " all programs have one placement; with --dialect openmpi each has its own");
        }
      }
    }
  }

  private static boolean isSame(Setting one, Setting other) {
    return one.values().isEmpty() || one.text().equalsIgnoreCase(other.text());
  }

  void refuseDifference(Option option) throws JobException {
    Optional<Setting> different = different(option);
    if (different.isPresent()) {
      throw new JobException(
          different.get().flag() + " holds for the whole job, so programs cannot differ in it");
    }
  }

  /** A program's setting of an option that differs from an earlier program's. */
  private Optional<Setting> different(Option option) {
    Setting first = null;
    for (CommandLine.Program program : line.programs()) {
      Setting own = program.own().last(option).orElse(null);
      first = first == null ? own : first;
      if (own != null && first != null && !isSame(own, first)) {
        return Optional.of(own);
      }
    }
    return Optional.empty();
  }
}
