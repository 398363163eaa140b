package dev.convene.cli.launch;

import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.plan.hosts.TextFile;
import dev.convene.runtime.text.Ranges;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The options that say how other hosts are reached. */
public final class StarterOptions {
  private StarterOptions() {}

  static Access access(CommandLine line, List<HostEntry> hosts) throws JobException {
    Settings all = line.all();
    Caller caller = line.caller();
    Access.Engine kind = starter(line, hosts);
    List<String> command = new ArrayList<>(List.of(kind == Access.Engine.SLURM ? "srun" : "ssh"));
    Optional<Setting> chosen = kind == Access.Engine.SSH ? all.last(Option.SSH) : Optional.empty();
    if (chosen.isPresent()) {
      command = words(chosen.get());
      if (command.isEmpty()) {
        throw chosen.get().needs("a command");
      } else if (command.getFirst().contains("/")) {
        // Other hosts run it too, from their home directories.
        command.set(0, caller.resolve(command.getFirst()));
      }
    } else if (all.last(Option.STARTER)
        .filter(starter -> starter.hydraOnly() && starter.text().equals("rsh"))
        .isPresent()) {
      command.set(0, "rsh");
    }
    Optional<Setting> arguments =
        all.last(kind == Access.Engine.SLURM ? Option.SRUN_ARGUMENTS : Option.SSH_ARGUMENTS);
    if (arguments.isPresent()) {
      command.addAll(words(arguments.get()));
    }
    List<String> plugins = new ArrayList<>();
    for (Setting plugin : all.all(Option.PLUGIN)) {
      plugins.add(caller.resolve(plugin.path()));
    }

    return new Access(
        kind,
        command,
        all.path(Option.REMOTE_CONVENE).orElse(launcher()),
        all.last(Option.IFACE).map(Setting::text),
        ports(all),
        all.has(Option.NO_TREE)
            ? Integer.MAX_VALUE
            : all.count(Option.FAN_OUT).orElse(Access.DEFAULT.fanOut()),
        positiveTime(all, Option.START_TIMEOUT, Access.DEFAULT.startTimeout()),
        positiveTime(all, Option.HOST_TIMEOUT, Access.DEFAULT.hostTimeout()),
        plugins);
  }

  /** The path of this installation of the command. */
  public static String launcher() {
    String home = System.getProperty("convene.home");
    return home == null ? Access.DEFAULT.convene() : home + "/bin/convene";
  }

  private static Access.Engine starter(CommandLine line, List<HostEntry> hosts)
      throws JobException {
    Setting starter = line.all().last(Option.STARTER).orElse(null);
    if (starter == null) {
      return SlurmStep.isWanted(line.caller(), hosts) ? Access.Engine.SLURM : Access.Engine.SSH;
    }
    return switch (starter.text()) {
      case "ssh", "rsh", "^slurm" -> Access.Engine.SSH;
      // In other launchers, these names mean "this host only".
      case "isolated", "fork", "none" -> {
        for (HostEntry host : hosts) {
          if (!Hosts.isOwn(host.name(), line.caller().host())) {
            throw new JobException(
                starter.flag()
                    + " "
                    + starter.text()
                    + " starts ranks on this host only, and not on "
                    + host.name());
          }
        }
        yield Access.Engine.SSH;
      }
      case "slurm" -> Access.Engine.SLURM;
      default -> throw starter.needs("ssh or slurm");
    };
  }

  private static List<String> words(Setting setting) throws JobException {
    try {
      return new ArrayList<>(TextFile.words(setting.text()));
    } catch (JobException e) {
      throw setting.wrap(e);
    }
  }

  private static List<Integer> ports(Settings all) throws JobException {
    Setting ports = all.last(Option.PORTS).orElse(null);
    return ports == null
        ? List.of()
        : Ranges.parse(ports.text().replace(':', '-'))
            .orElseThrow(() -> ports.needs("ports such as 50000-50100"));
  }

  private static Duration positiveTime(Settings all, Option option, Duration otherwise)
      throws JobException {
    Duration limit = all.time(option, otherwise);
    if (limit.isZero()) {
      throw all.last(option).orElseThrow().needs("a time above 0");
    }
    return limit;
  }
}
