package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.Abbreviation;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/**
 * Translates {@code --display} and {@code --runtime-options} of Open MPI 5. Each item of their
 * lists stands for one option, and may be abbreviated.
 */
final class OptionLists {
  private OptionLists() {}

  static List<Setting> display(Setting setting) throws JobException {
    List<Setting> options = new ArrayList<>();
    for (String item : setting.text().replace(':', ',').split(",", -1)) {
      String flag = setting.flag() + " " + RawText.printable(item);
      switch (name(item, "allocation", "bindings", "map-devel", "topo", "cpus", "parseable")) {
        case "" -> {}
        case "map", "map-devel", "bindings" ->
            options.add(Setting.of(Option.REPORT_BINDINGS, flag));
        case "allocation" -> options.add(Setting.of(Option.DISPLAY_ALLOCATION, flag));
        case "topo", "cpus", "parseable", "parsable", "physical" ->
            options.add(Setting.ignored(flag, "--dry-run --json shows the CPUs of each rank"));
        default -> throw setting.needs("map, bind or allocation");
      }
    }
    return options;
  }

  static List<Setting> runtime(Setting setting) throws JobException {
    List<Setting> options = new ArrayList<>();
    for (String item : setting.items()) {
      String[] pair = item.split("=", 2);
      String flag = setting.flag() + " " + RawText.printable(pair[0]);
      String value = pair.length == 2 ? pair[1] : "";
      boolean on = McaParameters.isTrue(value);
      String name =
          name(
              item,
              "error-nonzero-status",
              "recoverable",
              "donotlaunch",
              "timeout",
              "stop-on-exec",
              "stop-in-init",
              "stop-in-app",
              "exec-agent",
              "get-stack-traces",
              "report-state-on-timeout",
              "fwd-environment");
      switch (name) {
        case "error-nonzero-status", "recoverable" -> {
          if (on == name.equals("recoverable")) {
            options.add(Setting.of(Option.KEEP_GOING, flag));
          }
        }
        case "donotlaunch" -> {
          if (on) {
            options.add(Setting.of(Option.DRY_RUN, flag));
          }
        }
        case "timeout" -> options.add(Setting.of(Option.TIMEOUT, flag, value));
        case "stop-on-exec", "stop-in-init" -> {
          if (on) {
            options.add(Setting.of(Option.HOLD, flag, name.substring("stop-on-".length())));
          }
        }
        case "stop-in-app" -> throw new JobException(flag + " is not supported; use --hold init");
        case "exec-agent" ->
            throw new JobException(flag + " is not supported; run the agent as the program");
        case "get-stack-traces", "report-state-on-timeout", "fwd-environment" -> {
          if (!on) {
            options.add(Setting.ignored(flag, "Convene always does that"));
          }
        }
        default -> options.add(Setting.ignored(flag, "Convene has nothing like it"));
      }
    }
    return options;
  }

  /** An item's name without its value, in full if it abbreviates one of these names. */
  private static String name(String item, String... names) {
    return Abbreviation.expand(item.split("=", 2)[0].strip().toLowerCase(Locale.ROOT), names);
  }
}
