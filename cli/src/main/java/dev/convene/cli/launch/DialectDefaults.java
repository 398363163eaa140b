package dev.convene.cli.launch;

import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.LayoutBuilder;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Mapping;
import dev.convene.runtime.job.Ranking;
import dev.convene.runtime.plan.dialect.DialectRules;
import dev.convene.runtime.plan.dialect.DialectRules.Mapper;
import dev.convene.runtime.plan.dialect.DialectRules.Trait;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Completes a layout with what its dialect does where the user has not said otherwise. */
final class DialectDefaults {
  private final DialectRules dialect;
  private final boolean pooled;
  private Optional<Ranking> ranking = Optional.empty();
  private Optional<Level> rankLevel = Optional.empty();

  DialectDefaults(DialectRules dialect, boolean pooled) {
    this.dialect = dialect;
    this.pooled = pooled;
  }

  /** Takes the value of {@code --rank-by}. Open MPI 4 ranks by any part, whatever the mapping. */
  void rankBy(String text, LayoutBuilder builder) throws JobException {
    String part = text.toLowerCase(Locale.ROOT).split(":", 2)[0];
    ranking = Optional.empty();
    rankLevel = Optional.empty();
    if (dialect.mapper != Mapper.ORTE || List.of("slot", "node", "fill", "span").contains(part)) {
      builder.rankBy(text);
      return;
    }
    LayoutBuilder byPart = new LayoutBuilder();
    try {
      byPart.mapBy(part);
    } catch (JobException expected) {
      // It is no part, so rankBy refuses it in its own words.
    }
    Layout asked = byPart.rankBy(text).build();
    ranking = Optional.of(text.contains(":") ? asked.ranking() : Ranking.PART);
    rankLevel = asked.mapping().level();
  }

  /** A job that is bound {@code byHardware}, as near its GPUs, gets no default binding. */
  Layout complete(
      Layout asked, Settings all, List<LayoutOptions.Program> programs, boolean byHardware) {
    boolean orte = dialect.mapper == Mapper.ORTE;
    Optional<Setting> bindTo = all.last(Option.BIND_TO);
    boolean overload =
        (bindTo.isPresent() && bindTo.get().text().toLowerCase(Locale.ROOT).contains(":ov"))
            || (orte && all.has(Option.OVERSUBSCRIBE));
    Optional<Setting> universe = all.last(Option.UNIVERSE);
    boolean hidesUniverse =
        dialect.has(Trait.NO_UNIVERSE)
            && (universe.isEmpty() || universe.get().text().equalsIgnoreCase("infinite"));
    boolean byThread =
        dialect.mapper != Mapper.CONVENE
            && asked.binding() instanceof Binding.ToParts to
            && to.level() == Level.HWTHREAD;
    Layout layout =
        new Layout(
            asked.mapping(),
            all.has(Option.RANK_BY) ? ranking.orElse(asked.ranking()) : defaultRanking(asked),
            asked.binding() instanceof Binding.Implied && !byHardware
                ? defaultBinding(asked)
                : asked.binding(),
            asked.cpus(),
            asked.hwthreads() || byThread,
            asked.oversubscription(),
            asked.seats(),
            asked.universe());
    if (dialect.has(Trait.STRICT_SLOTS)
        && layout.oversubscription() == Layout.Oversubscription.UNSAID) {
      layout = layout.strict();
    }
    return new LayoutOptions(
            dialect,
            rankLevel,
            overload,
            all.has(Option.HWTHREADS) || (orte && byThread),
            hidesUniverse,
            all.last(Option.PER_HOST, Option.ONE_PER_HOST).isPresent(),
            programs)
        .addTo(layout);
  }

  private Ranking defaultRanking(Layout asked) {
    Mapping mapping = asked.mapping();
    if (dialect.mapper == Mapper.CONVENE || asked.ranking() == Ranking.NODE) {
      return asked.ranking();
    } else if (mapping.perPart() > 0) {
      return Ranking.SLOT;
    } else if (dialect.mapper == Mapper.ORTE) {
      return mapping.level().isPresent() ? Ranking.PART : Ranking.SLOT;
    }
    return asked.ranking();
  }

  private Binding defaultBinding(Layout asked) {
    // The jobs of a pool share its hosts, and one that is bound holds all cores of its parts.
    boolean unbound =
        dialect.has(Trait.MAPPING_BINDS_NOTHING)
            ? asked.mapping().cpusPerRank() == 0 && !asked.namesCpus()
            : pooled && !asked.binds();
    return unbound ? new Binding.Unbound() : asked.binding();
  }
}
