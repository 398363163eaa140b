package dev.convene.cli.launch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.cli.options.Subcommand;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.options.AccessOptions;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.plan.hosts.TextFile;
import dev.convene.runtime.text.Ranges;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** The options that say how other hosts are reached. */
public final class StarterOptions {
  private StarterOptions() {}

  static Access access(CommandLine line, List<HostEntry> hosts, Consumer<String> warn)
      throws JobException {
    return access(line, starter(line, hosts, warn), hosts);
  }

  /** For hosts that start Convene themselves, even if they are in a scheduler's job. */
  public static Access withoutStarter(CommandLine line) throws JobException {
    return access(line, Access.Engine.SSH, List.of());
  }

  private static Access access(CommandLine line, Access.Engine kind, List<HostEntry> hosts)
      throws JobException {
    Settings all = line.all();
    Caller caller = line.caller();
    List<String> command = new ArrayList<>(List.of(program(kind, caller)));
    checkUsers(kind, hosts, caller);
    Optional<Setting> chosen = forAgent(kind, all, Option.SSH);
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
        kind == Access.Engine.SLURM
            ? all.last(Option.SRUN_ARGUMENTS)
            : forAgent(kind, all, Option.SSH_ARGUMENTS);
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
        iface(all),
        ports(all),
        all.has(Option.NO_TREE)
            ? Integer.MAX_VALUE
            : all.count(Option.FAN_OUT).orElse(Access.DEFAULT.fanOut()),
        positiveTime(all, Option.START_TIMEOUT, Access.DEFAULT.startTimeout()),
        positiveTime(all, Option.HOST_TIMEOUT, Access.DEFAULT.hostTimeout()),
        plugins,
        options(line, kind));
  }

  private static Optional<Access.Options> options(CommandLine line, Access.Engine kind)
      throws JobException {
    boolean stages = line.all().has(Option.STAGE_CONVENE);
    // A single job has its slots in its programs' lists of hosts.
    OptionalInt slots =
        line.subcommand() == Subcommand.POOL_START
                || line.subcommand() == Subcommand.POOL_SERVE
                || line.subcommand() == Subcommand.BATCH
                || line.subcommand() == Subcommand.DOCTOR
            ? HostLists.defaultSlots(line)
            : OptionalInt.empty();
    if (!stages && slots.isEmpty()) {
      return Optional.empty();
    } else if (stages && kind != Access.Engine.SSH) {
      throw new JobException(
          "--stage-convene copies over a login, which a scheduler's starter does not have; add --starter ssh, or install Convene on every host");
    }
    return Optional.of(new AccessOptions(stages, slots));
  }

  /** The path of this installation of the command. */
  public static String launcher() {
    String home = System.getProperty("convene.home");
    return home == null ? Access.DEFAULT.convene() : home + "/bin/convene";
  }

  private static String program(Access.Engine kind, Caller caller) {
    String root = caller.environment().get("SGE_ROOT");
    String architecture = caller.environment().get("ARC");
    return switch (kind) {
      case SSH -> "ssh";
      case SLURM -> "srun";
      // The PATH of a job of Grid Engine need not have its commands.
      case GRID_ENGINE ->
          root == null || architecture == null ? "qrsh" : root + "/bin/" + architecture + "/qrsh";
      case LSF -> "blaunch";
      case PBS -> "pbs_tmrsh";
    };
  }

  /**
   * The setting of the agent or its options. Open MPI's parameters for these are about ssh alone.
   */
  private static Optional<Setting> forAgent(Access.Engine kind, Settings all, Option option) {
    Setting last = null;
    for (Setting setting : all.all(option)) {
      boolean sshOnly = setting.flag().contains("rsh_") || setting.flag().contains("ssh_");
      if (kind == Access.Engine.SSH || (kind != Access.Engine.SLURM && !sshOnly)) {
        last = setting;
      }
    }
    return Optional.ofNullable(last);
  }

  private static void checkUsers(Access.Engine kind, List<HostEntry> hosts, Caller caller)
      throws JobException {
    if (kind == Access.Engine.SSH || kind == Access.Engine.SLURM) {
      return;
    }
    for (HostEntry host : hosts) {
      if (host.user().isPresent() && !host.user().get().equals(caller.environment().get("USER"))) {
        throw new JobException(
            "the scheduler starts ranks as the job's owner, and not as "
                + RawText.quoted(host.user().get())
                + " on "
                + host.name()
                + "; leave the user out, or use --starter ssh");
      }
    }
  }

  static Access.Engine starter(CommandLine line, List<HostEntry> hosts, Consumer<String> warn)
      throws JobException {
    Setting starter = line.all().last(Option.STARTER).orElse(null);
    if (starter == null) {
      return SlurmStep.isWanted(line, hosts, warn) ? Access.Engine.SLURM : Access.Engine.SSH;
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
      case "slurm", "srun" -> Access.Engine.SLURM;
      case "sge", "qrsh" -> Access.Engine.GRID_ENGINE;
      case "lsf", "blaunch" -> Access.Engine.LSF;
      // Open MPI calls it tm, and Intel MPI pbsdsh.
      case "pbs", "tm", "pbsdsh" -> Access.Engine.PBS;
      default -> throw starter.needs("ssh, slurm, sge, lsf or pbs");
    };
  }

  private static List<String> words(Setting setting) throws JobException {
    try {
      return new ArrayList<>(TextFile.words(setting.text()));
    } catch (JobException e) {
      throw setting.wrap(e);
    }
  }

  /** Interfaces to use outrank those not to use, which a parameter of Open MPI may give as well. */
  private static Optional<String> iface(Settings all) {
    String chosen = null;
    for (Setting setting : all.all(Option.IFACE)) {
      if (chosen == null || chosen.startsWith("^") || !setting.text().startsWith("^")) {
        chosen = setting.text();
      }
    }
    return Optional.ofNullable(chosen);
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
