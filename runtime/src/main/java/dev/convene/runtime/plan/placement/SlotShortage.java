package dev.convene.runtime.plan.placement;

import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Mapping;
import java.util.List;

/**
 * Says why a job does not fit: how many slots there are, where that number comes from, and what
 * changes it.
 */
final class SlotShortage {
  private SlotShortage() {}

  static String explain(Layout layout, List<PoolHost> hosts, int ranks, long slots) {
    Mapping mapping = layout.mapping();
    PoolHost first = hosts.getFirst();
    String start =
        ranks
            + " ranks do not fit the "
            + slots
            + (slots == 1 ? " slot of " : " slots of ")
            + (hosts.size() == 1 ? first.name() : hosts.size() + " hosts")
            + ": ";
    boolean strict = layout.oversubscription() == Layout.Oversubscription.FORBIDDEN;
    if (mapping.perPart() > 0) {
      return start
          + "the mapping puts "
          + mapping.perPart()
          + " on each "
          + mapping.level().orElse(Level.NODE)
          + (strict ? ", as far as slots allow" : "")
          + "; ask for fewer ranks or more on each";
    }
    return start
        + origin(layout, first)
        + (strict ? "; --oversubscribe lets ranks share slots" : "");
  }

  private static String origin(Layout layout, PoolHost host) {
    Topology topology = host.topology();
    int units = topology.parts(layout.unit()).size();
    int threads = topology.parts(Level.HWTHREAD).size();
    if (layout.mapping().cpusPerRank() > 1) {
      return "each rank takes " + layout.mapping().cpusPerRank() + " " + layout.unit() + "s";
    } else if (host.entry().slots().isPresent()) {
      return "the host list gives that many";
    } else if (!layout.cpus().isEmpty()) {
      return "--cpu-set names that many " + layout.unit() + "s";
    } else if (topology.quota() < units) {
      return "the CPU quota allows that many";
    }
    return "a slot is a "
        + layout.unit()
        + " that Convene may use"
        + (threads > units
            ? "; --use-hwthread-cpus counts the " + threads + " hardware threads instead"
            : "");
  }
}
