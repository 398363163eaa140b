package dev.convene.runtime.plan;

import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Feature;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The variables that fit an MPI library to its host. The user's and the site's settings win. */
record MpiTuning(HostPlan plan, HostPlan.HostSettings host, HostPlan.JobSettings job) {
  /** The variables that tell a library which interface to use for TCP. */
  private static final List<String> INTERFACE_VARIABLES =
      List.of(
          "CONVENE_IFACE",
          "FI_TCP_IFACE",
          "FI_SOCKETS_IFACE",
          "MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE",
          "NCCL_SOCKET_IFNAME",
          "GLOO_SOCKET_IFNAME");

  /**
   * The start-up hints. They stop Open MPI from probing for fabrics, which is most of its start-up
   * time. They suit only a pool of one host that has no such hardware. The TCP transport stays on,
   * since a spawned job is reached through it.
   */
  private static final Map<String, String> HINTS =
      Map.of(
          "OMPI_MCA_pml", "ob1",
          "UCX_MEM_EVENTS", "no",
          "OMPI_MCA_btl", "^" + MpiParameters.EXCLUDED_BTLS,
          "OMPI_MCA_btl_tcp_if_include", "lo");

  /** The variables to add to the user's, for this program. */
  Map<String, String> variables(Map<String, String> users, App app, Consumer<String> detail) {
    String directory = app.directory();
    MpiParameters settings = new MpiParameters(users, directory, host.files());
    Map<String, String> added = new LinkedHashMap<>(job.fromPlugins());
    if (job.oversubscribed() && !settings.has("mpi_oversubscribe")) {
      // Without this, Open MPI 4 spins in its waits. Version 5 reads PMIX_NODE_OVERSUBSCRIBED.
      added.put("OMPI_MCA_mpi_oversubscribe", "1");
    }
    // As mpirun does, also for unbound ranks. Without this, Open MPI 4 loads the topology in
    // MPI_Init, to see whether it should bind itself.
    added.put("OMPI_MCA_orte_bound_at_launch", "1");
    if (host.iface().isPresent()) {
      settings.addSite(host.runPath().apply(app));
      useInterface(host.iface().get(), settings, added);
    }
    if (plan.spec().has(Feature.HINTS) && host.fabric()) {
      detail.accept("no start-up hints, since " + host.name() + " has a fabric or a GPU");
    } else if (plan.spec().has(Feature.HINTS)) {
      if (job.spawned()) {
        // The parent's library passes its hints on, as if the user had set them.
        Map<String, String> chosen = new HashMap<>(users);
        HINTS.forEach(chosen::remove);
        settings = new MpiParameters(chosen, directory, host.files());
      }
      settings.addSite(host.runPath().apply(app));
      for (Map.Entry<String, String> hint : hints(settings).entrySet()) {
        if (added.putIfAbsent(hint.getKey(), hint.getValue()) == null) {
          detail.accept("hint " + hint.getKey() + "=" + hint.getValue());
        }
      }
    }
    added.keySet().removeAll(users.keySet());
    return added;
  }

  /** The hints that do not conflict with the settings. */
  private static Map<String, String> hints(MpiParameters user) {
    Map<String, String> hints = new TreeMap<>(HINTS);
    // A user who chooses an MTL or UCX's transports does not want the PML forced to ob1.
    boolean choseLayer = user.has("pml") || user.has("mtl") || user.has("UCX_TLS");
    if (choseLayer) {
      hints.remove("OMPI_MCA_pml");
    }
    if (choseLayer || user.has("UCX_MEM_EVENTS") || user.has("osc") || user.has("btl")) {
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

  private void useInterface(String name, MpiParameters settings, Map<String, String> added) {
    INTERFACE_VARIABLES.forEach(variable -> added.put(variable, name));
    if (!settings.has("btl_tcp_if_include") && !settings.has("btl_tcp_if_exclude")) {
      added.put("OMPI_MCA_btl_tcp_if_include", name);
    }
    // UCX has one list for all devices, so naming an interface would shut a fabric out.
    if (!host.fabric() && !settings.has("UCX_NET_DEVICES")) {
      added.put("UCX_NET_DEVICES", name);
    }
  }
}
