package dev.convene.runtime.plan;

import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.plan.dialect.DialectRules;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/** Fills in the variables that an exact dialect lists. */
final class DialectVariables {
  /**
   * Linux refuses to start a program that has a variable of 128 KiB. A char takes up to 3 bytes.
   */
  private static final int MAX_CHARS = 40_000;

  private DialectVariables() {}

  static void add(DialectRules dialect, HostPlan plan, App app, Map<String, String> all) {
    for (String variable : dialect.variables) {
      String[] pair = variable.split("=", 2);
      if (app.environment().chosen().containsKey(pair[0])) {
        continue;
      }
      if (pair[1].startsWith("<")) {
        String value = fact(pair[1], plan, app);
        if (value.isEmpty()) {
          all.remove(pair[0]);
        } else {
          all.put(pair[0], value.substring(0, Math.min(value.length(), MAX_CHARS)));
        }
      } else if (!app.environment().inherited().containsKey(pair[0])) {
        all.put(pair[0], pair[1]);
      }
    }
  }

  private static String fact(String name, HostPlan plan, App app) {
    Placement placement = plan.placement();
    List<String> command = app.command();
    List<String> first = plan.spec().apps().getFirst().command();
    return switch (name) {
      case "<command>" -> command.getFirst().substring(command.getFirst().lastIndexOf('/') + 1);
      case "<arguments>" -> String.join(" ", command.subList(1, command.size()));
      case "<first command>" -> first.getFirst();
      case "<first arguments>" -> String.join(" ", first.subList(1, first.size()));
      case "<sizes of several>" -> placement.appCount() > 1 ? sizes(placement) : "";
      case "<directory>" -> app.directory();
      case "<programs>" -> String.valueOf(placement.appCount());
      case "<sizes>" -> sizes(placement);
      case "<size>" -> String.valueOf(placement.size());
      case "<local size>" -> String.valueOf(placement.sizeOn(plan.host()));
      case "<hosts>" -> String.valueOf(placement.hostCount());
      case "<host>" -> placement.hostName(plan.host());
      default -> throw new IllegalArgumentException("not a fact of a job: " + name);
    };
  }

  private static String sizes(Placement placement) {
    StringJoiner sizes = new StringJoiner(" ");
    for (int app = 0; app < placement.appCount(); app++) {
      sizes.add(String.valueOf(placement.sizeOf(app)));
    }
    return sizes.toString();
  }
}
