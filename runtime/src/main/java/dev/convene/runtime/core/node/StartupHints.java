package dev.convene.runtime.core.node;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * Variables that stop Open MPI from probing for fabrics, which is most of its start-up time. They
 * suit only a pool of one host that has no such hardware, and each gives way to the user's own
 * settings.
 */
final class StartupHints {
  private StartupHints() {}

  private static final Map<String, String> ALL =
      Map.of(
          "OMPI_MCA_pml", "ob1",
          "UCX_MEM_EVENTS", "no",
          // TCP stays in: a spawned job is reached through it.
          "OMPI_MCA_btl", "^ofi,uct,usnic,openib",
          "OMPI_MCA_btl_tcp_if_include", "lo");

  static Map<String, String> unlessSet(MpiParameters user) {
    Map<String, String> hints = new TreeMap<>(ALL);
    // Whoever chooses a matching layer or UCX's transports does not want the point-to-point layer
    // chosen.
    if (user.has("pml") || user.has("mtl") || user.has("UCX_TLS")) {
      hints.remove("OMPI_MCA_pml");
      hints.remove("UCX_MEM_EVENTS");
    }
    if (user.has("UCX_MEM_EVENTS") || user.has("osc") || user.has("btl")) {
      hints.remove("UCX_MEM_EVENTS");
    }
    if (user.has("btl")) {
      hints.remove("OMPI_MCA_btl");
    }
    if (user.has("btl_tcp_if_include") || user.has("btl_tcp_if_exclude")) {
      hints.remove("OMPI_MCA_btl_tcp_if_include");
    }
    return hints;
  }

  /**
   * A spawned job's variables, less the hints that its parent's library has passed on as if they
   * were the user's.
   */
  static Map<String, String> without(Map<String, String> variables) {
    Map<String, String> users = new HashMap<>(variables);
    ALL.forEach(users::remove);
    return users;
  }
}
