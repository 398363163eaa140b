package dev.convene.cli.options;

import static dev.convene.cli.options.McaParameters.valued;

import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.Allocation;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Translates the variables and spellings of other launchers into the options that they stand for.
 */
final class LauncherParameters {
  private LauncherParameters() {}

  /**
   * The options that the caller's variables stand for. A launcher's variable with no such option
   * stands for a warning, and no error, because a site sets it for every job.
   */
  static List<Setting> implied(Map<String, String> environment) {
    List<Setting> settings = new ArrayList<>();
    for (Map.Entry<String, String> variable : environment.entrySet()) {
      String name = variable.getKey();
      String value = variable.getValue();
      if (!value.isBlank() && (name.startsWith("OMPI_MCA_") || name.startsWith("PRTE_MCA_"))) {
        settings.addAll(
            McaParameters.implied(name, value, environment.containsKey("OMPI_COMM_WORLD_RANK")));
      } else if (!value.isBlank()) {
        Optional<Setting> meaning = variable(name, value);
        (meaning.isPresent() ? meaning : HydraVariables.implied(name, value))
            .ifPresent(settings::add);
      }
    }
    return settings;
  }

  /** Replaces an old spelling or a launcher parameter with its options. Others stay as they are. */
  static List<Setting> translate(Setting setting) throws JobException {
    String flag = setting.flag();
    return switch (setting.option()) {
      case MCA, LAUNCHER_MCA -> McaParameters.translate(setting);
      case DISPLAY -> OptionLists.display(setting);
      case RUNTIME_OPTIONS -> OptionLists.runtime(setting);
      case HOLD_AT -> valued(Option.HOLD, flag, flag.substring(flag.lastIndexOf('-') + 1));
      case STREAM_BUFFERING ->
          List.of(Setting.of(Option.MCA, flag, "ompi_stream_buffering", setting.text()));
      case ERROR_HANDLER ->
          List.of(Setting.of(Option.MCA, flag, "mpi_initial_errhandler", setting.text()));
      case DISPLAY_TRANSPORTS -> List.of(displayTransports(flag));
      case HOST_RANGES -> List.of(hostRanges(setting));
      case REMOTE_SHELL ->
          List.of(
              new Setting(Option.STARTER, flag, List.of("ssh"), true),
              new Setting(Option.SSH, flag, setting.values(), true));
      // To Intel MPI, a width of 0 means no tree.
      case FAN_OUT ->
          setting.hydraOnly() && setting.text().equals("0")
              ? List.of(new Setting(Option.NO_TREE, flag, List.of(), true))
              : List.of(setting);
      case STARTER ->
          setting.hydraOnly() && List.of("ll", "pdsh").contains(setting.text())
              ? List.of(
                  new Setting(
                      Option.IGNORED,
                      flag + " " + setting.text(),
                      List.of("Convene has no such starter, and uses its default"),
                      true))
              : List.of(setting);
      case BY_PART -> valued(Option.MAP_BY, flag, flag.substring(flag.indexOf("by") + 2));
      case PER_PART -> valued(Option.MAP_BY, flag, "ppr:" + setting.text());
      case BIND_TO_PART -> valued(Option.BIND_TO, flag, flag.substring(flag.lastIndexOf('-') + 1));
      case EXPORT, VARIABLE, JOB_VARIABLE -> exported(setting);
      // Intel's form of -binding holds in every dialect, and selects none.
      case BIND_TO ->
          setting.text().contains("=")
              ? valued(Option.BIND_TO, flag, setting.text())
              : List.of(setting);
      default -> List.of(setting);
    };
  }

  /** An option that sets a variable, with a warning if that is meant for the launcher. */
  private static List<Setting> exported(Setting setting) {
    String[] pair = String.join("=", setting.values()).split("=", 2);
    Optional<Setting> warning =
        pair.length == 2
            ? HydraVariables.exported(pair[0], pair[1], variable(pair[0], pair[1]))
            : Optional.empty();
    return warning.isPresent() ? List.of(warning.get(), setting) : List.of(setting);
  }

  private static Setting displayTransports(String flag) {
    return flag.endsWith("-prot")
        ? new Setting(Option.JOB_VARIABLE, flag, List.of("I_MPI_PRINT_PROT", "1"), true)
        : Setting.of(
            Option.APPEND,
            flag,
            "OMPI_MCA_ompi_display_comm[,]",
            flag.endsWith("-finalize") ? "mpi_finalize" : "mpi_init");
  }

  private static Setting hostRanges(Setting setting) throws JobException {
    try {
      List<String> names = Allocation.hosts(setting.text()).stream().map(HostEntry::name).toList();
      return new Setting(Option.HOSTS, setting.flag(), List.of(String.join(",", names)), true);
    } catch (JobException e) {
      throw setting.wrap(e);
    }
  }

  private static Optional<Setting> variable(String name, String value) {
    Option option =
        switch (name) {
          case "MPIEXEC_TIMEOUT", "I_MPI_JOB_TIMEOUT" -> value.equals("-1") ? null : Option.TIMEOUT;
          case Dialect.VARIABLE -> Option.DIALECT;
          case "MPIEXEC_UNIVERSE_SIZE" -> Option.UNIVERSE;
          case "MPIEXEC_PORT_RANGE", "MPIEXEC_PORTRANGE" -> Option.PORTS;
          case "HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE" -> Option.DEFAULT_HOSTFILE;
          case "I_MPI_PERHOST" -> Ranges.number(value) > 0 ? Option.PER_HOST : null;
          case "HYDRA_IFACE", "I_MPI_HYDRA_IFACE" -> Option.IFACE;
          case "HYDRA_BINDING" -> Option.BIND_TO;
          case "HYDRA_MAPPING" -> Option.MAP_BY;
          case "HYDRA_ENV" -> value.equals("none") ? Option.JOB_INHERITS_NONE : null;
          case "HYDRA_LAUNCHER_EXEC", "HYDRA_BOOTSTRAP_EXEC", "I_MPI_HYDRA_BOOTSTRAP_EXEC" ->
              Option.SSH;
          // Slurm itself sets some of these in every allocation, for its srun.
          case "HYDRA_LAUNCHER", "HYDRA_BOOTSTRAP", "I_MPI_HYDRA_BOOTSTRAP" ->
              List.of("ssh", "rsh", "sge", "lsf", "pbs", "pbsdsh").contains(value)
                  ? Option.STARTER
                  : null;
          case "HYDRA_LAUNCH_EXTRA_ARGS",
              "HYDRA_LAUNCHER_EXTRA_ARGS",
              "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS" ->
              value.contains("--external-launcher") ? null : Option.SSH_ARGUMENTS;
          default -> null;
        };
    return option == null
        ? Optional.empty()
        : Optional.of(
            new Setting(
                option,
                name,
                option.arity() == 0 ? List.of() : List.of(value),
                name.contains("HYDRA_") || option == Option.PER_HOST));
  }
}
