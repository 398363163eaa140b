package dev.convene.runtime.plan;

import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.text.Globs;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Adapts the caller's variables to another host, where some of them would be wrong. */
public final class RemoteEnvironment {
  /** Variables that describe one host or one login. A rank gets its own host's values, or none. */
  public static final List<String> SESSION =
      List.of(
          "HOSTNAME",
          "HOST",
          "JOB_COMPLETION_INDEX",
          "DISPLAY",
          "WAYLAND_DISPLAY",
          "XAUTHORITY",
          "SSH_*",
          "XDG_RUNTIME_DIR",
          "XDG_SESSION_*",
          "DBUS_SESSION_BUS_ADDRESS",
          "GPG_TTY",
          "TMUX",
          "TMUX_PANE",
          "STY");

  /**
   * Variables that also describe one host. They are not in {@link #SESSION}, since srun must see
   * them; it sets them anew on each host.
   */
  private static final List<String> SCHEDULED =
      List.of(
          "KRB5CCNAME",
          "SLURMD_NODENAME",
          "SLURM_TOPOLOGY_ADDR*",
          "SLURM_*_ON_NODE",
          "SLURM_STEP_GPUS",
          "SLURM_JOB_GPUS",
          "SLURM_CPU_BIND*");

  /** Variables that a scheduler sets for each host. Where it has not, the caller's values hold. */
  private static final List<String> DEVICES =
      List.of("*_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK");

  private static final List<String> ACCOUNT = List.of("USER", "LOGNAME", "HOME", "SHELL", "MAIL");

  private RemoteEnvironment() {}

  /** The user's variables on the host of a Node that a starter has started. */
  static Map<String, String> adapt(Environment environment, Login login, Placement placement) {
    Map<String, String> all = new LinkedHashMap<>(environment.inherited());
    Map<String, String> own = login.variables();
    boolean otherUser =
        all.containsKey("USER")
            && own.containsKey("USER")
            && !own.get("USER").equals(all.get("USER"));
    if (!login.onCallersHost()) {
      all.entrySet().removeIf(variable -> isLocal(variable.getKey()) || hasUuid(variable));
    }
    own.forEach(
        (name, value) -> {
          if (isLocal(name)
              || Globs.matches(name, DEVICES)
              || (otherUser && ACCOUNT.contains(name))) {
            all.put(name, value);
          }
        });
    String tmp = own.get("TMPDIR");
    if (tmp != null && all.getOrDefault("TMPDIR", "").endsWith("." + all.get("QUEUE"))) {
      // Grid Engine names a job's directory after the queue, and each host may be in another.
      all.put("TMPDIR", tmp);
    }
    if (!login.srunEnvironment().isEmpty()) {
      all.putAll(SlurmVariables.setForStep(login.srunEnvironment(), own));
      // Slurm unsets these on a host where the step has no such device.
      for (String name : login.srunEnvironment().keySet()) {
        if (!own.containsKey(name) && Globs.matches(name, DEVICES)) {
          all.remove(name);
        }
      }
    }
    if (login.onCallersHost() && placement.hostCount() == 1) {
      // A script on one host may pick some of its devices for each job.
      environment
          .inherited()
          .forEach(
              (name, value) -> {
                if (Globs.matches(name, DEVICES)) {
                  all.put(name, value);
                }
              });
    }
    all.putAll(environment.chosen());
    return all;
  }

  /** Whether a variable names a device of the caller's host, which no other host has. */
  static boolean hasUuid(Map.Entry<String, String> variable) {
    String value = variable.getValue();
    return Globs.matches(variable.getKey(), DEVICES)
        && (value.contains("GPU-") || value.contains("MIG-"));
  }

  private static boolean isLocal(String name) {
    return Globs.matches(name, SESSION) || Globs.matches(name, SCHEDULED);
  }
}
