package dev.convene.cli.launch;

import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.options.JvmSettings;
import dev.convene.runtime.text.Ranges;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The options for a job's JVM programs. */
final class JvmFlags {
  private static final int MAX_PORT = 0xffff;

  private JvmFlags() {}

  static JobSpec apply(CommandLine line, JobSpec spec) throws JobException {
    Settings all = line.all();
    int given = all.all(Option.JAVA, Option.JVM_OPTION, Option.DEBUG_RANK).size();
    if (given == 0) {
      return spec;
    } else if (given == line.implied().all(Option.JAVA, Option.JVM_OPTION).size()
        && !JvmSettings.hasJvmProgram(spec)) {
      // Default options for JVM programs must not stop all other programs.
      return spec;
    }
    List<String> options = new ArrayList<>();
    for (Setting option : all.all(Option.JVM_OPTION)) {
      if (!JvmSettings.isOption(option.text())) {
        throw option.needs("one option of java, such as -Xmx2g or --add-modules=NAME");
      }
      options.add(option.text());
    }
    Optional<String> java = all.path(Option.JAVA).map(line.caller()::resolve);
    JvmSettings settings = new JvmSettings(java, options, debugPorts(all));
    boolean expectsWaits = settings.isDebugged() && !all.has(Option.STALL_AFTER);
    return settings.in(expectsWaits ? withoutStallNotices(spec) : spec);
  }

  /** The other ranks wait while one stands at a breakpoint. */
  private static JobSpec withoutStallNotices(JobSpec spec) {
    Patience old = spec.patience();
    return spec.patience(new Patience(old.timeout(), old.grace(), Duration.ofDays(365)));
  }

  private static Map<Integer, Integer> debugPorts(Settings all) throws JobException {
    Map<Integer, Integer> ports = new HashMap<>();
    for (Setting setting : all.all(Option.DEBUG_RANK)) {
      String[] parts = setting.text().split(":", 2);
      int rank = Ranges.number(parts[0]);
      int port = parts.length == 1 ? 0 : Ranges.number(parts[1]);
      if (rank < 0 || port < 0 || port > MAX_PORT) {
        throw setting.needs("a rank, or a rank and a port such as 1:5005");
      }
      ports.put(rank, port);
    }
    return ports;
  }
}
