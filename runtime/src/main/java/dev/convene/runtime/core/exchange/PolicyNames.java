package dev.convene.runtime.core.exchange;

import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Mapping;
import dev.convene.runtime.plan.dialect.LayoutOptions;

/**
 * A job's mapping, ranking and binding in PRRTE's words, since the PMIx Standard has none. Open MPI
 * looks for {@code BYNODE} in the mapping, to group the ranks for collective I/O.
 */
final class PolicyNames {
  private PolicyNames() {}

  static String mapping(Layout layout) {
    Mapping mapping = layout.mapping();
    Level level = mapping.level().orElse(Level.NODE);
    String name;
    if (!layout.seats().isEmpty()) {
      name = "BYUSER";
    } else if (mapping.perPart() > 0) {
      name = "PPR";
    } else if (mapping.spread() == Mapping.Spread.ROTATE) {
      name = "BYNODE";
    } else {
      name = level == Level.NODE ? "BYSLOT" : "BY" + level.name();
    }
    if (layout.oversubscription() != Layout.Oversubscription.UNSAID) {
      boolean allowed = layout.oversubscription() == Layout.Oversubscription.ALLOWED;
      name += allowed ? ":OVERSUBSCRIBE" : ":NOOVERSUBSCRIBE";
    }
    return mapping.spread() == Mapping.Spread.SPAN ? name + ":SPAN" : name;
  }

  static String ranking(Layout layout) {
    if (!layout.seats().isEmpty()) {
      return "BYUSER";
    }
    return switch (layout.ranking()) {
      case FILL -> "FILL";
      case SLOT, PART -> "SLOT";
      case NODE -> "NODE";
      case SPAN -> "SPAN";
    };
  }

  static String binding(Layout layout) {
    if (!layout.binds()) {
      return "NONE";
    } else if (layout.binding() instanceof Binding.ToParts parts) {
      return parts.level().name()
          + (LayoutOptions.of(layout).overload() ? ":OVERLOAD-ALLOWED" : "");
    } else if (layout.binding() instanceof Binding.Implied && !layout.namesCpus()) {
      boolean toCpus = layout.mapping().cpusPerRank() > 0;
      return (toCpus ? layout.unit() : layout.mapping().level().orElseThrow()).name();
    }
    return "BYUSER";
  }
}
