package dev.convene.runtime.core.node;

import dev.convene.runtime.core.exchange.JobOnHost;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.job.CpuSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The variables by which a Node suits an MPI to its host. Each gives way to the user's own
 * settings.
 *
 * @param hints whether the job may have {@link StartupHints}
 * @param gifts the variables of launch plugins
 */
record MpiTuning(
    JobOnHost onHost,
    boolean hints,
    Platform platform,
    Optional<String> iface,
    Map<String, String> gifts) {
  /** Where each library is told which interface to use for TCP. */
  private static final List<String> INTERFACE_VARIABLES =
      List.of(
          "CONVENE_IFACE",
          "FI_TCP_IFACE",
          "FI_SOCKETS_IFACE",
          "MPIR_CVAR_NEMESIS_TCP_NETWORK_IFACE",
          "NCCL_SOCKET_IFNAME",
          "GLOO_SOCKET_IFNAME");

  Map<String, String> variables(
      Map<String, String> users, String directory, Consumer<String> detail) {
    MpiParameters settings = new MpiParameters(users, directory, platform.storage());
    Map<String, String> added = new LinkedHashMap<>(gifts);
    if (onHost.resources().oversubscribed() && !settings.has("mpi_oversubscribe")) {
      // Without this, Open MPI 4 spins in its waits. Version 5 learns it from the job's facts.
      added.put("OMPI_MCA_mpi_oversubscribe", "1");
    }
    if (!CpuSet.union(onHost.resources().cpus()).isEmpty()) {
      added.put("OMPI_MCA_orte_bound_at_launch", "1");
    }
    iface.ifPresent(name -> steer(name, settings, added));
    if (hints && platform.host().fabric()) {
      detail.accept(
          "no start-up hints, since " + platform.host().name() + " has a fabric or a GPU");
    } else if (hints) {
      boolean spawned = onHost.launch().parent().isPresent();
      StartupHints.unlessSet(
              spawned
                  ? new MpiParameters(StartupHints.without(users), directory, platform.storage())
                  : settings)
          .forEach(
              (name, value) -> {
                if (added.putIfAbsent(name, value) == null) {
                  detail.accept("hint " + name + "=" + value);
                }
              });
    }
    added.keySet().removeAll(users.keySet());
    return added;
  }

  private void steer(String name, MpiParameters settings, Map<String, String> added) {
    INTERFACE_VARIABLES.forEach(variable -> added.put(variable, name));
    if (!settings.has("btl_tcp_if_include") && !settings.has("btl_tcp_if_exclude")) {
      added.put("OMPI_MCA_btl_tcp_if_include", name);
    }
    // UCX has one list for all devices, so naming an interface would shut a fabric out.
    if (!platform.host().fabric() && !settings.has("UCX_NET_DEVICES")) {
      added.put("UCX_NET_DEVICES", name);
    }
  }
}
