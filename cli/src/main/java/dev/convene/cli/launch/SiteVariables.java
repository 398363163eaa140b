package dev.convene.cli.launch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.OwnInterfaces;
import dev.convene.runtime.plan.hosts.Hosts;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * Keeps a variable from stopping a job that can run without it. A site's modules set variables for
 * every job, and for other launchers. So where a flag with a bad value is refused, such a variable
 * earns a warning.
 */
final class SiteVariables {
  private interface Check {
    void run(CommandLine line) throws JobException;
  }

  private SiteVariables() {}

  /** The line without the variables whose policy of mapping, ranking or binding Convene lacks. */
  static CommandLine forPlacement(CommandLine line, Consumer<String> warn) throws JobException {
    // A ranking may refer to the mapping, so the mapping is tried first.
    List<Setting> doubtful = line.implied().all(Option.MAP_BY, Option.BIND_TO, Option.CPU_SET);
    doubtful.addAll(line.implied().all(Option.RANK_BY));
    // A file of defaults is meant for Convene, so a policy that it lacks is a mistake there.
    doubtful.removeIf(setting -> !line.caller().environment().containsKey(setting.flag()));
    return doubtful.isEmpty()
        ? line
        : usable(line, doubtful, tried -> new ProgramPlacements(tried, warning -> {}), warn);
  }

  /** If the job has no other host, the line without the bad variables for reaching other hosts. */
  static CommandLine forAccess(CommandLine line, List<HostEntry> hosts, Consumer<String> warn)
      throws JobException {
    List<Setting> doubtful = new ArrayList<>();
    for (Setting setting : line.implied().list()) {
      if (setting.option().isFixedAtPoolStart()) {
        doubtful.add(setting);
      }
    }
    if (doubtful.isEmpty()
        || !hosts.stream().allMatch(host -> Hosts.isOwn(host.name(), line.caller().host()))) {
      return line;
    }
    return usable(line, doubtful, tried -> checkAccess(tried, hosts), warn);
  }

  private static void checkAccess(CommandLine line, List<HostEntry> hosts) throws JobException {
    String iface = StarterOptions.access(line, hosts, warning -> {}).iface().orElse(null);
    for (Setting variable : line.implied().all(Option.IFACE)) {
      String name = variable.text();
      if (name.equals(iface) && !name.startsWith("^") && !OwnInterfaces.has(name)) {
        throw new JobException(
            "this host has no interface "
                + RawText.quoted(name)
                + " that is up, and the job uses no other host");
      }
    }
    Setting starter = line.all().last(Option.STARTER).orElse(null);
    if (starter != null
        && starter.text().equals("slurm")
        && line.implied().list().contains(starter)
        && !line.caller().environment().containsKey("SLURM_JOB_ID")) {
      throw new JobException("this is not a Slurm allocation");
    }
  }

  private static CommandLine usable(
      CommandLine line, List<Setting> doubtful, Check check, Consumer<String> warn)
      throws JobException {
    try {
      check.run(line);
      return line;
    } catch (JobException e) {
      List<Setting> dropped = new ArrayList<>(doubtful);
      // A mistake in the flags is the user's, and is refused.
      check.run(line.ignoring(dropped));
      for (Setting setting : doubtful) {
        dropped.remove(setting);
        try {
          check.run(line.ignoring(dropped));
        } catch (JobException cause) {
          dropped.add(setting);
          String reason = cause.failure().message().replace(setting.flag() + " needs", "it needs");
          warn.accept(setting.flag() + " is ignored: " + reason);
        }
      }
      return line.ignoring(dropped);
    }
  }
}
