package dev.convene.runtime.core.node;

import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Handshake;
import dev.convene.runtime.core.exchange.JobOnHost;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The variables by which a rank finds its server, and by which a script learns its place. PMIx and
 * PMI are offered side by side, and each MPI takes the one that it speaks, so nobody has to name
 * the MPI.
 */
final class RankVariables {
  /** An outer launcher's, which would send a rank to the wrong server. */
  private static final List<String> FOREIGN =
      List.of(
          "PMIX_",
          "PMI_",
          "HYDI_CONTROL_FD",
          "OMPI_MCA_ess",
          "OMPI_MCA_orte_hnp_uri",
          "OMPI_MCA_orte_local_daemon_uri");

  /** The user's settings among those. */
  private static final List<String> SETTINGS =
      List.of("PMIX_MCA_", "PMIX_INSTALL_", "PMIX_DEBUG", "PMI_DEBUG");

  private final JobOnHost onHost;
  private final boolean torch;
  private final String port;

  RankVariables(JobOnHost onHost, JobSpec spec, String port) {
    torch = spec.has(Feature.TORCH_ENV);
    this.onHost = onHost;
    this.port = port;
  }

  /** The user's variables and those that all ranks have in common, with none of a rank's own. */
  Map<String, String> shared(Map<String, String> users) {
    Map<String, String> all = new LinkedHashMap<>(users);
    all.keySet().removeIf(name -> startsWithAny(name, FOREIGN) && !startsWithAny(name, SETTINGS));
    all.keySet().removeAll(own(0, "").keySet());
    Placement placement = onHost.placement();

    all.put("PMIX_NAMESPACE", onHost.name());
    for (String version : Encoding.VERSIONS) {
      all.put("PMIX_SERVER_URI" + version, "convene.0;tcp4://127.0.0.1:" + port);
    }
    all.put("PMIX_SECURITY_MODE", Handshake.NATIVE_SECURITY);
    all.put("PMIX_GDS_MODULE", Handshake.SOCKET_STORE);
    all.put("PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC");
    all.put("PMIX_VERSION", Handshake.VERSION);
    all.put("PMIX_HOSTNAME", placement.hostName(onHost.host()));
    set(all, onHost.resources().directory(), "PMIX_SERVER_TMPDIR", "PMIX_SYSTEM_TMPDIR");
    // Otherwise Open MPI 4 ignores all of that, and each rank runs as a world of one.
    all.put("OMPI_MCA_schizo", "ompi");

    all.put("PMI_PORT", "127.0.0.1:" + port);

    // Otherwise MPICH 5 aborts on seeing both protocols.
    all.putIfAbsent("MPIR_CVAR_PMI_VERSION", "1");
    if (onHost.launch().parent().isPresent()) {
      all.put("PMI_SPAWNED", "1");
    }
    if (onHost.launch().spec().has(Feature.FAULT_TOLERANT)) {
      all.put("OMPI_MCA_mpi_ft_enable", "1");
    }

    all.put("CONVENE_JOB", onHost.name());
    set(all, placement.size(), "CONVENE_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE");
    set(
        all,
        placement.sizeOn(onHost.host()),
        "CONVENE_LOCAL_SIZE",
        "MPI_LOCALNRANKS",
        "OMPI_COMM_WORLD_LOCAL_SIZE");
    set(all, placement.universe(), "OMPI_UNIVERSE_SIZE");
    if (torch) {
      set(all, placement.size(), "WORLD_SIZE", "ROLE_WORLD_SIZE");
      set(all, placement.sizeOn(onHost.host()), "LOCAL_WORLD_SIZE");
      set(all, onHost.host(), "GROUP_RANK");
      set(all, placement.hostCount(), "GROUP_WORLD_SIZE");
    }
    return all;
  }

  Map<String, String> own(int rank, String ticket) {
    int local = onHost.placement().localRankOf(rank);
    Map<String, String> own = new LinkedHashMap<>();
    set(own, rank, "CONVENE_RANK", "PMIX_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK");
    set(
        own,
        local,
        "CONVENE_LOCAL_RANK",
        "MPI_LOCALRANKID",
        "OMPI_COMM_WORLD_LOCAL_RANK",
        "OMPI_COMM_WORLD_NODE_RANK");
    own.put("PMI_ID", ticket);
    if (torch) {
      set(own, rank, "RANK", "ROLE_RANK");
      set(own, local, "LOCAL_RANK");
    }
    return own;
  }

  private static void set(Map<String, String> variables, Object value, String... names) {
    for (String name : names) {
      variables.put(name, value.toString());
    }
  }

  private static boolean startsWithAny(String name, List<String> prefixes) {
    for (String prefix : prefixes) {
      if (name.startsWith(prefix)) {
        return true;
      }
    }
    return false;
  }
}
