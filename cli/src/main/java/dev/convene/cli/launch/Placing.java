package dev.convene.cli.launch;

import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.LayoutBuilder;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Seat;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * The options that lay a job out. Some of them concern its lists of hosts, and are kept for those.
 */
final class Placing {
  private final LayoutBuilder builder = new LayoutBuilder();
  private final boolean hydra;
  private OptionalInt perEntry = OptionalInt.empty();
  private Optional<String> rankfile = Optional.empty();
  private boolean sequential;
  private boolean noLocal;

  Placing(CommandLine line) throws JobException {
    hydra = line.hydra();
    for (Setting setting : line.all().list()) {
      take(setting);
    }
    // After the mapping, which it may refer to.
    for (Setting setting : line.all().all(Option.RANK_BY)) {
      builder.rankBy(setting.text());
    }
    if (hydra || sequential) {
      builder.cycle();
    }
  }

  Layout layout(List<Seat> seats) {
    return builder.seats(seats).build();
  }

  /** The slots that every entry has, whatever it says. */
  OptionalInt perEntry() {
    return sequential ? OptionalInt.of(1) : perEntry;
  }

  /** Whether entries count one by one, and not added up for each host. */
  boolean keepsOrder() {
    return hydra || sequential;
  }

  Optional<String> rankfile() {
    return rankfile;
  }

  boolean noLocal() {
    return noLocal;
  }

  private void take(Setting setting) throws JobException {
    switch (setting.option()) {
      case PER_HOST -> perHost(setting.count());
      case ONE_PER_HOST -> perHost(1);
      case PER_PACKAGE -> builder.perPart(setting.count(), Level.PACKAGE);
      case MAP_BY -> mapBy(setting);
      case BY_NODE -> builder.mapBy("node");
      case BIND_TO -> builder.bindTo(setting.text());
      case CPUS_PER_RANK -> builder.cpusPerRank(setting.count());
      case CPU_SET -> builder.cpus(setting.text());
      case HWTHREADS -> builder.hwthreads();
      case RANKFILE -> rankfile = Optional.of(setting.path());
      case OVERSUBSCRIBE, NO_OVERSUBSCRIBE ->
          builder.oversubscribe(setting.option() == Option.OVERSUBSCRIBE);
      case NO_LOCAL -> noLocal = true;
      case UNIVERSE -> universe(setting);
      default -> {}
    }
  }

  private void perHost(int count) {
    if (hydra) {
      perEntry = OptionalInt.of(count);
    } else {
      builder.perPart(count, Level.NODE);
    }
  }

  /** Both of Hydra's words come to the number of slots, which is the default. */
  private void universe(Setting setting) throws JobException {
    if (!setting.text().equalsIgnoreCase("system")
        && !setting.text().equalsIgnoreCase("infinite")) {
      builder.universe(setting.count());
    }
  }

  private void mapBy(Setting setting) throws JobException {
    List<String> words = new ArrayList<>(List.of(setting.text().split(":", -1)));
    noLocal |= words.removeIf("nolocal"::equalsIgnoreCase);
    String first = words.isEmpty() ? "" : words.getFirst().toLowerCase(Locale.ROOT);
    sequential = first.equals("seq");
    if (first.equals("rankfile")) {
      String file =
          words.stream()
              .filter(word -> word.regionMatches(true, 0, "file=", 0, 5))
              .findFirst()
              .orElseThrow(() -> setting.needs("the file, as in rankfile:file=NAME"));
      words.remove(file);
      rankfile = Optional.of(file.substring(5));
    }
    if (sequential || first.equals("rankfile")) {
      words.set(0, "");
    }
    builder.mapBy(String.join(":", words));
  }
}
