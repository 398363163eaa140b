package dev.convene.runtime.plan;

import dev.convene.runtime.job.Environment;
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
          "SLURM_NODEID",
          "SLURM_PROCID",
          "SLURM_LOCALID",
          "SLURM_GTIDS",
          "SLURM_TASK_PID",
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

  /** The user's variables on a host whose Node was started with the variables {@code own}. */
  static Map<String, String> adapt(Environment environment, Map<String, String> own) {
    Map<String, String> all = new LinkedHashMap<>(environment.inherited());
    boolean otherUser =
        all.containsKey("USER")
            && own.containsKey("USER")
            && !own.get("USER").equals(all.get("USER"));
    all.keySet().removeIf(RemoteEnvironment::isLocal);
    own.forEach(
        (name, value) -> {
          if (isLocal(name)
              || Globs.matches(name, DEVICES)
              || (otherUser && ACCOUNT.contains(name))) {
            all.put(name, value);
          }
        });
    all.putAll(environment.chosen());
    return all;
  }

  private static boolean isLocal(String name) {
    return Globs.matches(name, SESSION) || Globs.matches(name, SCHEDULED);
  }
}
