package dev.convene.cli.options;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.plan.pinning.Pinning;
import dev.convene.runtime.text.PmiLibraries;
import dev.convene.runtime.text.Ranges;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The variables of Intel's and MPICH's launchers that select no dialect. Each stands for an option,
 * asks for what Convene does anyway, or earns a warning. The variables of Intel's library are none
 * of these, and only pass to the ranks.
 */
final class HydraVariables {
  private static final String NOTHING_LIKE_IT =
      "it sets Hydra's own launcher, and Convene has nothing like it";
  private static final List<String> OFF = List.of("0", "off", "no", "disable");

  /** The prefixes of the variables that Intel's launcher reads. */
  private static final List<String> INTELS =
      List.of(
          "I_MPI_HYDRA_",
          "I_MPI_JOB_",
          "I_MPI_PIN_",
          "I_MPI_GTOOL",
          "I_MPI_MPIRUN",
          "I_MPI_OUTPUT_CHUNK_SIZE");

  private HydraVariables() {}

  /** The option or the warning for a variable that {@link LauncherParameters} has no option for. */
  static Optional<Setting> implied(String name, String value) {
    if (!name.startsWith("I_MPI_") && !name.startsWith("HYDRA_") && !name.startsWith("MPI")) {
      return Optional.empty();
    }
    String word = value.strip().toLowerCase(Locale.ROOT);
    Option option = option(name);
    if (option == null) {
      return Optional.ofNullable(reason(name, value, word)).map(why -> Setting.ignored(name, why));
    } else if (word.equals("0") || word.equals("0:0") || word.equals("-1")) {
      // These ask for the launcher's default.
      return Optional.empty();
    }
    boolean valid =
        option == Option.PORTS
            ? Ranges.parse(word.replace(':', '-')).isPresent()
            : Ranges.number(word) > 0;
    String wanted = option == Option.PORTS ? "ports such as 50000:50100" : "a number";
    return Optional.of(
        valid
            ? new Setting(option, name, List.of(word), false)
            : Setting.ignored(name, "it needs " + wanted + ", not " + RawText.quoted(value)));
  }

  /**
   * The warning for a launcher's variable that an option such as {@code -genv} sets. Of those, only
   * the pinning variables act on the launch.
   */
  static Optional<Setting> exported(String name, String value, Optional<Setting> meaning) {
    if (value.isBlank() || (!name.startsWith("I_MPI_") && !name.startsWith("HYDRA_"))) {
      return Optional.empty();
    }
    return meaning
        .or(() -> implied(name, value))
        .map(
            setting ->
                setting.option() == Option.IGNORED
                    ? setting
                    : Setting.ignored(
                        name,
                        "only the ranks get it this way; set it in Convene's own environment"));
  }

  private static @Nullable Option option(String name) {
    return switch (name) {
      case "I_MPI_MPIEXEC_TIMEOUT" -> Option.TIMEOUT;
      case "I_MPI_JOB_STARTUP_TIMEOUT" -> Option.START_TIMEOUT;
      case "I_MPI_PORT_RANGE",
          "MPICH_PORT_RANGE",
          "MPICH_PORTRANGE",
          "MPICH_CH3_PORT_RANGE",
          "MPIR_CVAR_PORT_RANGE",
          "MPIR_CVAR_PORTRANGE",
          "MPIR_CVAR_CH3_PORT_RANGE" ->
          Option.PORTS;
      case "I_MPI_HYDRA_BRANCH_COUNT" -> Option.FAN_OUT;
      default -> null;
    };
  }

  /** Why Convene cannot honour a variable, or null if it does, or if the variable asks nothing. */
  private static @Nullable String reason(String name, String value, String word) {
    boolean off = OFF.contains(word);
    return switch (name) {
      // An outer launcher sets these for its ranks, or Intel's library reads them.
      case "I_MPI_HYDRA_UUID",
          "I_MPI_PIN_INFO",
          "I_MPI_PIN_INFO_HELPERS",
          "I_MPI_PIN_MAPPING",
          "I_MPI_PIN_DOM",
          "I_MPI_PIN_UNIT",
          "I_MPI_PIN_MAP",
          "I_MPI_PIN_MAP_SIZE",
          "I_MPI_PIN_SHOW_REAL_MASK",
          "I_MPI_PIN_UNFOLD_MASK" ->
          null;
      // Only "no limit" gets here, or the argument that Slurm sets in every allocation.
      case "I_MPI_JOB_TIMEOUT",
          "I_MPI_HYDRA_BOOTSTRAP_EXEC_EXTRA_ARGS",
          "HYDRA_LAUNCHER_EXTRA_ARGS" ->
          null;
      case "HYDRA_LAUNCHER", "HYDRA_BOOTSTRAP", "I_MPI_HYDRA_BOOTSTRAP" ->
          unless(
              word.equals("slurm") || word.equals("srun"),
              "it needs ssh, rsh, slurm, sge, lsf or pbs, not " + RawText.quoted(value));
      case "HYDRA_RMK", "I_MPI_HYDRA_RMK" ->
          unless(
              List.of("slurm", "pbs", "lsf", "sge").contains(word),
              "Convene finds an allocation of Slurm, PBS, LSF or Grid Engine by itself");
      case "HYDRA_ENV", "I_MPI_HYDRA_ENV" ->
          unless(word.equals("all"), "use -genvnone or -genvlist");
      case "I_MPI_PERHOST" ->
          "it needs a number; a host has a slot for each core, or for each thread with --use-hwthread-cpus";
      case "I_MPI_JOB_RESPECT_PROCESS_PLACEMENT" ->
          unless(off, "-ppn always overrides the allocation's counts");
      case "I_MPI_PIN_RESPECT_CPUSET" ->
          unless(!off, "ranks always keep to the CPUs that Convene may use");
      case "I_MPI_PIN_RESPECT_HCA" -> unless(off, "pinning takes no account of network cards");
      case "I_MPI_PIN_MODE" -> unless(!word.equals("lib"), "Convene binds a rank before it starts");
      case "HYDRA_TOPOLIB", "I_MPI_HYDRA_TOPOLIB" -> "Convene reads the topology from Linux";
      case "HYDRA_DEBUG", "I_MPI_HYDRA_DEBUG" -> unless(off, "--verbose says what Convene does");
      case "HYDRA_TOPO_DEBUG" -> unless(off, "--report-bindings shows the binding");
      case "I_MPI_FAULT_CONTINUE", "I_MPI_FAULT_NODE_CONTINUE" -> unless(off, "see --keep-going");
      case "I_MPI_HYDRA_HOSTS_GROUP" -> "name the hosts with -hosts or -f";
      case "HYDRA_MEMBIND", "I_MPI_BIND_NUMA", "I_MPI_BIND_ORDER" -> "use --mem-bind";
      case "I_MPI_OFFLOAD_PIN",
          "I_MPI_OFFLOAD_CELL",
          "I_MPI_OFFLOAD_CELL_LIST",
          "I_MPI_OFFLOAD_DEVICES",
          "I_MPI_OFFLOAD_DEVICE_LIST",
          "I_MPI_OFFLOAD_DOMAIN",
          "I_MPI_OFFLOAD_DOMAIN_SIZE" ->
          unless(off && name.endsWith("_PIN"), "--gpus-per-rank gives ranks their GPUs");
      case "I_MPI_PMI_LIBRARY" ->
          unless(
              !PmiLibraries.isSchedulers(value),
              "that library reaches only its scheduler's launcher, so Intel MPI uses its own client");
      // No prefix will do for these: Python's Hydra has variables such as HYDRA_FULL_ERROR.
      case "HYDRA_CONFIG_FILE",
          "MPIEXEC_TIMEOUT_SIGNAL",
          "HYDRA_HOSTNAME_PROPAGATION",
          "HYDRA_LAUNCHER_SSH_LIMIT",
          "HYDRA_LAUNCHER_SSH_LIMIT_TIME",
          "HYDRA_PROXY_RETRY_COUNT" ->
          NOTHING_LIKE_IT;
      case "HYDRA_LAUNCHER_AUTOFORK",
          "HYDRA_LAUNCHER_SSH_ENABLE_WARNINGS",
          "HYDRA_USE_DDD",
          "HYDRA_USE_LOCALHOST",
          "HYDRA_USE_STRACE",
          "HYDRA_USE_VALGRIND" ->
          unless(off, NOTHING_LIKE_IT);
      default ->
          unless(
              Pinning.VARIABLES.contains(name) || INTELS.stream().noneMatch(name::startsWith),
              NOTHING_LIKE_IT);
    };
  }

  private static @Nullable String unless(boolean honoured, String reason) {
    return honoured ? null : reason;
  }
}
