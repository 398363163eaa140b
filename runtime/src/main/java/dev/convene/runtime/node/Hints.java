package dev.convene.runtime.node;

import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Variables that stop Open MPI from probing for fabrics, which is most of its start-up time. They
 * suit only a pool of one host that has no such hardware, and each gives way to the user's own
 * settings.
 */
final class Hints {
  private Hints() {}

  static Map<String, String> unlessSet(UserSettings user) {
    Map<String, String> hints = new LinkedHashMap<>();
    // Whoever chooses a matching layer or UCX's transports does not want the point-to-point layer
    // chosen.
    if (!user.has("pml") && !user.has("mtl") && !user.has("UCX_TLS")) {
      hints.put("OMPI_MCA_pml", "ob1");
      if (!user.has("UCX_MEM_EVENTS") && !user.has("osc") && !user.has("btl")) {
        hints.put("UCX_MEM_EVENTS", "no");
      }
    }
    if (!user.has("btl")) {
      // TCP stays in: a spawned job is reached through it.
      hints.put("OMPI_MCA_btl", "^ofi,uct,usnic,openib");
    }
    if (!user.has("btl_tcp_if_include") && !user.has("btl_tcp_if_exclude")) {
      hints.put("OMPI_MCA_btl_tcp_if_include", "lo");
    }
    return hints;
  }
}
