package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.text.Globs;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Translates the MCA parameters of Open MPI's launcher into the options that they stand for. One
 * with no such option earns a warning. The parameters of the MPI library are left to the ranks.
 */
final class McaParameters {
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

  /** What mpirun or Convene sets for its ranks. A rank that starts a job passes these on. */
  private static final List<String> SET_FOR_RANKS =
      List.of(
          "schizo",
          "schizo_proxy",
          "ess",
          "ess_base_jobid",
          "ess_base_vpid",
          "orte_ess_*",
          "orte_*_uri",
          "orte_*_session_dir",
          "orte_app_num",
          "orte_num_*",
          "orte_launch",
          "orte_bound_at_launch",
          "orte_cpu_*");

  private static final List<String> STARTERS =
      List.of("rsh", "ssh", "slurm", "tm", "lsf", "isolated");

  private McaParameters() {}

  /** The options for a variable {@code OMPI_MCA_*} or {@code PRTE_MCA_*}. */
  static List<Setting> implied(String variable, String value, boolean inRank) {
    String name = variable.substring("OMPI_MCA_".length());
    String flag = RawText.printable(variable);
    if (Globs.matches(name, SET_FOR_RANKS) || (inRank && name.equals("orte_tmpdir_base"))) {
      return List.of();
    } else if (choosesInterface(name)) {
      return List.of(Setting.ignored(flag, "use --iface, which chooses the MPI's interface too"));
    }
    boolean ofLauncher = variable.startsWith("PRTE_") || isOfLauncher(name);
    return parameter(flag, name, value).orElse(ofLauncher ? ignored(flag, name) : List.of());
  }

  /** The options for {@code --mca} or {@code --prtemca}. */
  static List<Setting> translate(Setting setting) {
    String name = setting.text();
    String flag = setting.flag() + " " + RawText.printable(name);
    if (choosesInterface(name)) {
      return valued(Option.IFACE, flag, setting.second());
    }
    boolean ofLauncher = setting.option() == Option.LAUNCHER_MCA || isOfLauncher(name);
    return parameter(flag, name, setting.second())
        .orElse(ofLauncher ? ignored(flag, name) : List.of(setting));
  }

  static boolean isTrue(String value) {
    return !List.of("0", "false", "f", "no", "n", "disabled")
        .contains(value.toLowerCase(Locale.ROOT));
  }

  private static boolean isOfLauncher(String name) {
    return Globs.matches(name, LAUNCHER_ONLY) && !Globs.matches(name, READ_BY_RANKS);
  }

  private static boolean choosesInterface(String name) {
    return name.equals("oob_tcp_if_include") || name.equals("prte_if_include");
  }

  private static List<Setting> ignored(String flag, String name) {
    return List.of(
        Setting.ignored(
            flag,
            name.endsWith("tmpdir_base")
                ? "set TMPDIR"
                : name.endsWith("_verbose")
                    ? "--verbose says what Convene does"
                    : "Convene has no such parameter of Open MPI's launcher"));
  }

  /** The value of {@code plm} lists the starters to choose from, or after ^ those not to use. */
  private static List<Setting> starter(String flag, String value) {
    boolean excluding = value.startsWith("^");
    List<String> names =
        new ArrayList<>(List.of(value.substring(excluding ? 1 : 0).split(",", -1)));
    boolean ssh = names.contains("rsh") || names.contains("ssh");
    boolean slurm = names.contains("slurm");
    names.retainAll(STARTERS);
    if (excluding ? ssh : names.isEmpty()) {
      return List.of(Setting.ignored(flag, "choose ssh, slurm, sge, lsf or pbs with --starter"));
    } else if (excluding) {
      return slurm ? valued(Option.STARTER, flag, "ssh") : List.of();
    }
    // The default chooses between these two.
    return ssh && slurm
        ? List.of()
        : valued(Option.STARTER, flag, slurm ? "slurm" : ssh ? "ssh" : names.getFirst());
  }

  private static Optional<List<Setting>> parameter(String flag, String name, String value) {
    String key = name.replace("_ssh_", "_rsh_");
    key =
        key.startsWith("orte_") || key.startsWith("prte_") ? key.substring("orte_".length()) : key;
    boolean on = isTrue(value);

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
          case "plm" -> starter(flag, value);
          // Convene uses qrsh only under --starter sge, and never llspawn.
          case "plm_rsh_disable_qrsh", "plm_rsh_disable_llspawn" -> on ? List.of() : null;
          case "oob_tcp_if_exclude", "if_exclude" -> valued(Option.IFACE, flag, "^" + value);
          // Open MPI 4 forwards the listed signals besides the usual ones. Only 5 has PRTE.
          case "ess_base_forward_signals", "ess_hnp_forward_signals" ->
              valued(
                  Option.FORWARD_SIGNALS,
                  flag,
                  value.equals("none") || flag.startsWith("PRTE_") || flag.contains("prtemca")
                      ? value
                      : "all," + value);
          case "odls_base_sigkill_timeout" ->
              Ranges.number(value) < 0 ? null : valued(Option.GRACE, flag, value);
          case "tag_output" -> flag(Option.TAG_OUTPUT, flag, on);
          case "timestamp_output" -> flag(Option.TIMESTAMP, flag, on);
          case "plm_rsh_agent", "rsh_agent" -> valued(Option.SSH, flag, value.split(" : ", 2)[0]);
          case "plm_rsh_args" -> valued(Option.SSH_ARGUMENTS, flag, value);
          case "plm_slurm_args" -> valued(Option.SRUN_ARGUMENTS, flag, value);
          case "plm_rsh_no_tree_spawn" -> flag(Option.NO_TREE, flag, on);
          case "plm_rsh_num_concurrent", "routed_radix", "rml_base_radix" ->
              valued(Option.FAN_OUT, flag, value);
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
          case "hwloc_base_report_bindings", "report_bindings", "rmaps_base_display_map" ->
              flag(Option.REPORT_BINDINGS, flag, on);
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

  static List<Setting> valued(Option option, String flag, String value) {
    return List.of(new Setting(option, flag, List.of(value), false));
  }

  private static List<Setting> flag(Option option, String flag, boolean on) {
    return on ? List.of(new Setting(option, flag, List.of(), false)) : List.of();
  }
}
