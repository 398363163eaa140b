package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The MCA parameters and the variables by which other launchers are set, as the options that they
 * stand for.
 */
final class Parameters {
  /** Parameters that start so are the launcher's own, which no rank would act on. */
  private static final List<String> LAUNCHERS =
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

  /** Those of them that ranks do read. */
  private static final List<String> RANKS =
      List.of("orte_base_help_aggregate", "orte_precondition_transports", "hwloc_base_mem_*");

  private Parameters() {}

  /**
   * The options that the caller's variables stand for. A launcher's other variables are often a
   * site's, and are left alone.
   */
  static List<Setting> implied(Map<String, String> environment) {
    List<Setting> settings = new ArrayList<>();
    for (Map.Entry<String, String> variable : environment.entrySet()) {
      String name = variable.getKey();
      String value = variable.getValue();
      if (!value.isBlank() && (name.startsWith("OMPI_MCA_") || name.startsWith("PRTE_MCA_"))) {
        parameter(name, name.substring("OMPI_MCA_".length()), value).ifPresent(settings::addAll);
      } else if (!value.isBlank()) {
        variable(name, value).ifPresent(settings::add);
      }
    }
    return settings;
  }

  /** What an option comes to: itself, unless it sets a launcher's parameter. */
  static List<Setting> translate(Setting setting) throws JobException {
    if (setting.option() != Option.MCA && setting.option() != Option.LAUNCHER_MCA) {
      return List.of(setting);
    }
    String name = setting.text();
    String flag = setting.flag() + " " + RawText.printable(name);
    Optional<List<Setting>> options = parameter(flag, name, setting.second());
    if (options.isPresent()) {
      return options.get();
    } else if (name.endsWith("oob_tcp_if_include") || name.equals("prte_if_include")) {
      return List.of(new Setting(Option.IFACE, flag, List.of(setting.second()), false));
    } else if (setting.option() == Option.LAUNCHER_MCA
        || (Environment.matches(name, LAUNCHERS) && !Environment.matches(name, RANKS))) {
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
    Function<Option, List<Setting>> valued =
        option -> List.of(new Setting(option, flag, List.of(value), false));
    return Optional.ofNullable(
        switch (key) {
          case "default_hostfile" ->
              value.equals("none") ? List.of() : valued.apply(Option.DEFAULT_HOSTFILE);
          case "set_default_slots" ->
              value.equals("cores")
                  ? List.of()
                  : value.equals("hwthreads")
                      ? flag(Option.HWTHREADS, flag, true)
                      : valued.apply(Option.DEFAULT_SLOTS);
          // Names are always kept as they were given.
          case "keep_fqdn_hostnames" -> List.of();
          case "plm" -> valued.apply(Option.STARTER);
          case "plm_rsh_agent", "rsh_agent" ->
              List.of(new Setting(Option.SSH, flag, List.of(value.split(" : ", 2)[0]), false));
          case "plm_rsh_args" -> valued.apply(Option.SSH_ARGUMENTS);
          case "plm_slurm_args" -> valued.apply(Option.SRUN_ARGUMENTS);
          case "plm_rsh_no_tree_spawn" -> flag(Option.NO_TREE, flag, on);
          case "plm_rsh_num_concurrent", "routed_radix" -> valued.apply(Option.FAN_OUT);
          case "rmaps_base_oversubscribe" ->
              flag(on ? Option.OVERSUBSCRIBE : Option.NO_OVERSUBSCRIBE, flag, true);
          case "rmaps_base_no_oversubscribe" -> flag(Option.NO_OVERSUBSCRIBE, flag, on);
          case "rmaps_base_mapping_policy", "rmaps_default_mapping_policy" ->
              valued.apply(Option.MAP_BY);
          case "rmaps_base_ranking_policy", "rmaps_default_ranking_policy" ->
              valued.apply(Option.RANK_BY);
          case "hwloc_base_binding_policy", "hwloc_default_binding_policy" ->
              valued.apply(Option.BIND_TO);
          case "hwloc_base_use_hwthreads_as_cpus" -> flag(Option.HWTHREADS, flag, on);
          case "hwloc_base_report_bindings" -> flag(Option.REPORT_BINDINGS, flag, on);
          case "hwloc_use_topo_file" -> valued.apply(Option.TOPOLOGY);
          case "abort_on_non_zero_status" -> flag(Option.KEEP_GOING, flag, !on);
          case "mca_base_env_list" ->
              Stream.of(value.split(";", -1))
                  .filter(item -> !item.isEmpty())
                  .map(item -> new Setting(Option.EXPORT, flag, List.of(item), false))
                  .toList();
          default -> null;
        });
  }

  private static List<Setting> flag(Option option, String flag, boolean on) {
    return on ? List.of(new Setting(option, flag, List.of(), false)) : List.of();
  }

  private static Optional<Setting> variable(String name, String value) {
    Option option =
        switch (name) {
          case "MPIEXEC_TIMEOUT", "I_MPI_JOB_TIMEOUT" -> Option.TIMEOUT;
          case "MPIEXEC_UNIVERSE_SIZE" -> Option.UNIVERSE;
          case "MPIEXEC_PORT_RANGE" -> Option.PORTS;
          case "HYDRA_HOST_FILE", "I_MPI_HYDRA_HOST_FILE" -> Option.DEFAULT_HOSTFILE;
          case "I_MPI_PERHOST" -> Ranges.number(value) > 0 ? Option.PER_HOST : null;
          case "HYDRA_IFACE", "I_MPI_HYDRA_IFACE" -> Option.IFACE;
          case "HYDRA_LAUNCHER_EXEC", "I_MPI_HYDRA_BOOTSTRAP_EXEC" -> Option.SSH;
          // Slurm itself sets some of these in every allocation, for its srun.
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
                List.of(value),
                name.contains("HYDRA_") || option == Option.PER_HOST));
  }
}
