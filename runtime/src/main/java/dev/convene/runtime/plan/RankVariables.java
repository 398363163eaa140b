package dev.convene.runtime.plan;

import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Handshake;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.job.options.JvmSettings;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.plan.dialect.DialectRules;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The environment of a host's ranks, from {@link HostPlan#variables}. It tells a rank how to reach
 * its server, and tells a script its rank and the job's size. PMIx and PMI are both offered and
 * each MPI uses the one that it speaks, so the user need not name the MPI.
 */
public final class RankVariables {
  /** Open MPI's mpirun sets it for scripts. Its library takes MPI_UNIVERSE_SIZE from PMIx. */
  private static final String UNIVERSE_SIZE = "OMPI_UNIVERSE_SIZE";

  /**
   * The variables that connect a process to an outer launcher, and would send a rank to the wrong
   * server. Any other name that starts with PMIX_ or PMI_ is the user's.
   */
  private static final Set<String> FOREIGN =
      Set.of(
          "PMIX_ID",
          "PMIX_PTL_MODULE",
          "PMIX_KEEPALIVE_PIPE",
          "PMIX_PARAM_FILE_PASSED",
          "PMI_FD",
          "PMI_HOSTNAME",
          "PMI_JOBID",
          "PMI_SPAWNED",
          "PMI_TOTALVIEW",
          "PMI_VERSION",
          "PMI_SUBVERSION",
          "PMI_CONTROL_FD",
          "PMI_CONTROL_PORT",
          "PMI_SHARED_SECRET",
          "PMI_LOCAL_RANK",
          "PMI_LOCAL_SIZE",
          "PMI_UNIVERSE_SIZE",
          "HYDI_CONTROL_FD",
          "OMPI_MCA_orte_hnp_uri",
          "OMPI_MCA_orte_local_daemon_uri");

  /** Prefixes of more such variables. Those that Convene sets itself need no entry. */
  private static final List<String> FOREIGN_PREFIXES =
      List.of("PMIX_SERVER_", "PMIX_DSTORE_", "PMIX_LAUNCHER_", "OMPI_MCA_ess");

  private final HostPlan plan;
  private final HostPlan.HostSettings host;
  private final HostPlan.JobSettings job;
  private final boolean torch;
  private final DialectRules dialect;
  private final @Nullable HardwareVariables hardware;

  RankVariables(HostPlan plan, HostPlan.HostSettings host, HostPlan.JobSettings job) {
    this.plan = plan;
    this.host = host;
    this.job = job;
    torch = plan.spec().has(Feature.TORCH_ENV);
    dialect = LayoutOptions.of(plan.spec().layout()).dialect();
    hardware = plan.spec().options().isEmpty() ? null : new HardwareVariables(plan);
  }

  /**
   * The environment that a program's ranks share: the user's variables and Convene's. It has no
   * name that {@link #ofRank} sets.
   *
   * @param detail is told which start-up hints are set
   */
  public Map<String, String> ofApp(App app, Consumer<String> detail) {
    Map<String, String> all =
        plan.isOnRoot()
            ? app.environment().variables()
            : RemoteEnvironment.adapt(app.environment(), host.login(), plan.placement());
    all.putAll(new MpiTuning(plan, host, job).variables(all, app, detail));
    return addJobVariables(app, all);
  }

  /**
   * The part of {@link #ofApp} that Convene sets. A dry run shows this, since the user's values may
   * be secrets.
   */
  public Map<String, String> addedToApp(App app) {
    Map<String, String> users = app.environment().variables();
    return addJobVariables(app, new MpiTuning(plan, host, job).variables(users, app, text -> {}));
  }

  /** The address of the PMIx server that listens on this port. */
  public static String serverUri(String port) {
    return "convene.0;tcp4://127.0.0.1:" + port;
  }

  private Map<String, String> addJobVariables(App app, Map<String, String> all) {
    all.keySet().removeIf(name -> FOREIGN.contains(name) || startsWithAny(name, FOREIGN_PREFIXES));
    Placement placement = plan.placement();
    all.keySet().removeAll(ofRank(app, 0, 0, "").keySet());
    if (isUnderSlurm(app)) {
      for (String name : SlurmVariables.WITHHELD) {
        if (!app.environment().chosen().containsKey(name)) {
          all.remove(name);
        }
      }
      Map<String, String> callers = app.environment().inherited();
      putUnlessChosen(app, SlurmVariables.ofHost(placement, plan.host(), callers), all);
    }

    all.put("PMIX_NAMESPACE", job.name());
    for (String version : Encoding.VERSIONS) {
      all.put("PMIX_SERVER_URI" + version, serverUri(host.port()));
    }
    all.put("PMIX_SECURITY_MODE", Handshake.NATIVE_SECURITY);
    all.put("PMIX_GDS_MODULE", Handshake.SOCKET_STORE);
    all.put("PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC");
    all.put("PMIX_VERSION", Handshake.VERSION);
    all.put("PMIX_HOSTNAME", placement.hostName(plan.host()));
    set(all, job.directory(), "PMIX_SERVER_TMPDIR", "PMIX_SYSTEM_TMPDIR");
    // Without this, Open MPI 4 ignores the PMIx variables, and each rank runs as a singleton.
    all.put("OMPI_MCA_schizo", "ompi");

    all.put("PMI_PORT", "127.0.0.1:" + host.port());

    // Without this, MPICH 5 aborts when it sees both PMIx and PMI.
    all.putIfAbsent("MPIR_CVAR_PMI_VERSION", "1");
    if (job.spawned()) {
      all.put("PMI_SPAWNED", "1");
    }
    if (plan.spec().has(Feature.FAULT_TOLERANT)) {
      all.put("OMPI_MCA_mpi_ft_enable", "1");
    }

    all.put("CONVENE_JOB", job.name());
    set(all, Supervision.of(plan.spec()).restarts().count(), "CONVENE_RESTART");
    if (JvmSettings.of(plan.spec()).isDebugged()) {
      all.put(JvmSettings.DEBUGGED_VARIABLE, "1");
    }
    // Convene no longer needs it, but release 0.1.0 promised that it is set.
    all.put("CONVENE_MARK", job.name());
    set(all, placement.size(), "CONVENE_SIZE", "PMI_SIZE", "OMPI_COMM_WORLD_SIZE");
    set(
        all,
        placement.sizeOn(plan.host()),
        "CONVENE_LOCAL_SIZE",
        "MPI_LOCALNRANKS",
        "OMPI_COMM_WORLD_LOCAL_SIZE");
    set(all, placement.universe(), UNIVERSE_SIZE);
    if (plan.spec().options().isPresent() && !job.spawned()) {
      addBatchVariables(app, all);
    }
    if (torch) {
      new TorchVariables(plan, job).addShared(all);
    }
    DialectVariables.add(dialect, plan, app, all);
    if (hardware != null) {
      hardware.adjustShared(app, all);
    }
    all.keySet().removeAll(dialect.withheld);
    return all;
  }

  private void addBatchVariables(App app, Map<String, String> all) {
    JobOptions options = JobOptions.of(plan.spec());
    if (options.batchLine() == 0) {
      return;
    }
    set(all, options.batchLine(), "CONVENE_BATCH_LINE");
    set(all, options.supervision().restarts().count() + 1, "CONVENE_BATCH_ATTEMPT");
    if (plan.placement().size() == 1) {
      // Such a job may be a script that runs mpirun, and Open MPI 4's refuses to run with this set.
      all.compute(UNIVERSE_SIZE, (name, _) -> app.environment().chosen().get(name));
    }
  }

  /**
   * The variables that differ from rank to rank. A PMI client identifies itself by {@code pmiId}.
   *
   * @param slot its number among the running ranks of all the pool's jobs on the host
   */
  public Map<String, String> ofRank(int rank, int slot, String pmiId) {
    App app = plan.spec().apps().get(plan.placement().appOf(rank));
    Map<String, String> own = ofRank(app, rank, slot, pmiId);
    if (hardware != null) {
      hardware.addOwn(app, rank, own);
    }
    own.keySet().removeAll(dialect.withheld);
    return own;
  }

  private Map<String, String> ofRank(App app, int rank, int slot, String pmiId) {
    int local = plan.placement().localRankOf(rank);
    Map<String, String> own = new LinkedHashMap<>();
    set(own, rank, "CONVENE_RANK", "PMIX_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK");
    set(own, local, "CONVENE_LOCAL_RANK", "MPI_LOCALRANKID", "OMPI_COMM_WORLD_LOCAL_RANK");
    set(own, job.firstNodeRank() + local, "OMPI_COMM_WORLD_NODE_RANK");
    set(own, slot, "CONVENE_SLOT");
    own.put("PMI_ID", pmiId);
    if (isUnderSlurm(app)) {
      putUnlessChosen(app, SlurmVariables.ofRank(plan.placement(), rank), own);
    }
    if (torch) {
      new TorchVariables(plan, job).addOwn(rank, own);
    }
    return own;
  }

  /** Under {@code -genvnone} only the Node has Slurm's variables, and over ssh only the caller. */
  private boolean isUnderSlurm(App app) {
    return app.environment().inherited().containsKey(SlurmVariables.JOB_ID)
        || host.login().isUnderSlurm();
  }

  private static void putUnlessChosen(App app, Map<String, String> more, Map<String, String> all) {
    more.keySet().removeAll(app.environment().chosen().keySet());
    all.putAll(more);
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
