package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.Globs;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Translates the MCA parameters and variables of other launchers into the options that they stand
 * for.
 */
final class LauncherParameters {
  /** Patterns of the parameters that only Open MPI's launcher reads. No rank would act on them. */
  private static final List<String> LAUNCHER_ONLY =
      List.of(
          "plm*",
          "ras",
          "ras_*",
          "rmaps*",
          "routed*",
          "oob*",
          "odls*",
          "iof*",
          "ess*",
          "errmgr*",
          "grpcomm*",
          "state*",
          "schizo*",
          "orte_*",
          "prte_*",
          "hwloc_base_*",
          "hwloc_default_*");

  /** The exceptions: parameters that match those patterns, but that ranks do read. */
  private static final List<String> READ_BY_RANKS =
      List.of("orte_base_help_aggregate", "orte_precondition_transports", "hwloc_base_mem_*");

  private LauncherParameters() {}

  /**
   * The options that the caller's variables stand for. A variable with no such option is ignored,
   * because a site often sets it for another launcher.
   */
  static List<Setting> implied(Map<String, String> environment) {
    List<Setting> settings = new ArrayList<>();
    for (Map.Entry<String, String> variable : environment.entrySet()) {
      String name = variable.getKey();
      String value = variable.getValue();
      if (!value.isBlank() && (name.startsWith("OMPI_MCA_") || name.startsWith("PRTE_MCA_"))) {
        parameter(name, name.substring("OMPI_MCA_".length()), value).ifPresent(settings::addAll);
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
      case MCA, LAUNCHER_MCA -> parameter(setting);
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

  private static List<Setting> parameter(Setting setting) throws JobException {
    String name = setting.text();
    String flag = setting.flag() + " " + RawText.printable(name);
    Optional<List<Setting>> options = parameter(flag, name, setting.second());
    if (options.isPresent()) {
      return options.get();
    } else if (name.endsWith("oob_tcp_if_include") || name.equals("prte_if_include")) {
      // The value is a list of interfaces, and any one of them will do.
      return valued(Option.IFACE, flag, setting.second().split(",", 2)[0]);
    } else if (setting.option() == Option.LAUNCHER_MCA
        || (Globs.matches(name, LAUNCHER_ONLY) && !Globs.matches(name, READ_BY_RANKS))) {
      throw new JobException(
          flag
              + " is not supported: it sets Open MPI's own launcher, and Convene has nothing like it");
    }
    return List.of(setting);
  }

  private static Optional<List<Setting>> parameter(String flag, String name, String value) {
    String key = name.replace("_ssh_", "_rsh_");
    key =
        key.startsWith("orte_") || key.startsWith("prte_") ? key.substring("orte_".length()) : key;
    boolean on =
        !List.of("0", "false", "f", "no", "n", "disabled").contains(value.toLowerCase(Locale.ROOT));

    return Optional.ofNullable(
        switch (key) {
          case "default_hostfile" ->
              value.equals("none") ? List.of() : valued(Option.DEFAULT_HOSTFILE, flag, value);
          case "set_default_slots" ->
              value.equals("cores")
                  ? List.of()
                  : value.equals("hwthreads")
                      ? flag(Option.HWTHREADS, flag, true)
                      : valued(Option.DEFAULT_SLOTS, flag, value);
          // Convene never shortens host names, so this parameter has no effect.
          case "keep_fqdn_hostnames" -> List.of();
          case "plm" -> valued(Option.STARTER, flag, value);
          case "plm_rsh_agent", "rsh_agent" -> valued(Option.SSH, flag, value.split(" : ", 2)[0]);
          case "plm_rsh_args" -> valued(Option.SSH_ARGUMENTS, flag, value);
          case "plm_slurm_args" -> valued(Option.SRUN_ARGUMENTS, flag, value);
          case "plm_rsh_no_tree_spawn" -> flag(Option.NO_TREE, flag, on);
          case "plm_rsh_num_concurrent", "routed_radix" -> valued(Option.FAN_OUT, flag, value);
          case "routed" -> value.equals("direct") ? flag(Option.NO_TREE, flag, true) : null;
          case "rmaps" -> value.equals("seq") ? valued(Option.MAP_BY, flag, value) : null;
          case "rankfile", "rmaps_rank_file_path" -> valued(Option.RANKFILE, flag, value);
          case "hwloc_base_cpu_set", "hwloc_base_cpu_list", "hwloc_default_cpu_list" ->
              valued(Option.CPU_SET, flag, value);
          case "rmaps_base_oversubscribe" ->
              flag(on ? Option.OVERSUBSCRIBE : Option.NO_OVERSUBSCRIBE, flag, true);
          case "rmaps_base_no_oversubscribe" -> flag(Option.NO_OVERSUBSCRIBE, flag, on);
          case "rmaps_base_mapping_policy", "rmaps_default_mapping_policy" ->
              valued(Option.MAP_BY, flag, value);
          case "rmaps_base_ranking_policy", "rmaps_default_ranking_policy" ->
              valued(Option.RANK_BY, flag, value);
          case "hwloc_base_binding_policy", "hwloc_default_binding_policy" ->
              valued(Option.BIND_TO, flag, value);
          case "hwloc_base_use_hwthreads_as_cpus" -> flag(Option.HWTHREADS, flag, on);
          case "hwloc_base_report_bindings" -> flag(Option.REPORT_BINDINGS, flag, on);
          case "hwloc_use_topo_file" -> valued(Option.TOPOLOGY, flag, value);
          case "abort_on_non_zero_status" -> flag(Option.KEEP_GOING, flag, !on);
          case "mca_base_env_list" ->
              Stream.of(value.split(";", -1))
                  .filter(item -> !item.isEmpty())
                  .map(item -> new Setting(Option.EXPORT, flag, List.of(item), false))
                  .toList();
          default -> null;
        });
  }

  private static List<Setting> valued(Option option, String flag, String value) {
    return List.of(new Setting(option, flag, List.of(value), false));
  }

  private static List<Setting> flag(Option option, String flag, boolean on) {
    return on ? List.of(new Setting(option, flag, List.of(), false)) : List.of();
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
