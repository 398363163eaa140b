package dev.convene.runtime.core.exchange;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Placement;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;

/** What the launcher knows of a job, under the PMIx standard's keys and with its types. */
public final class ReservedKeys {
  private final JobOnHost onHost;
  private final Placement placement;

  ReservedKeys(JobOnHost onHost) {
    this.onHost = onHost;
    this.placement = onHost.placement();
  }

  /**
   * Those of the job. This host's stand among them too, which every release of libpmix can read.
   */
  public Map<String, Value> ofJob() {
    Map<String, Value> facts = new LinkedHashMap<>();
    facts.put(PMIX_JOBID, Value.of(onHost.name()));
    facts.put(PMIX_JOB_SIZE, uint32(placement.size()));
    facts.put(PMIX_UNIV_SIZE, uint32(placement.universe()));
    facts.put(PMIX_MAX_PROCS, uint32(placement.universe()));
    facts.put(PMIX_JOB_NUM_APPS, uint32(placement.appCount()));
    facts.put(PMIX_NUM_NODES, uint32(placement.hostCount()));
    StringJoiner hosts = new StringJoiner(",");
    placement.hosts().forEach(host -> hosts.add(host.name()));
    facts.put(PMIX_NODE_LIST, Value.of(hosts.toString()));
    if (onHost.host() >= 0) {
      facts.put(PMIX_TMPDIR, Value.of(onHost.resources().directory()));
      facts.put(PMIX_NSDIR, Value.of(onHost.resources().directory()));
      // Told that the launcher removes those folders, Open MPI leaves them alone.
      facts.put(PMIX_TDIR_RMCLEAN, Value.of(true));
      addPeers(onHost.host(), facts);
    }
    onHost
        .launch()
        .parent()
        .ifPresent(
            parent ->
                facts.putAll(Map.of(PMIX_SPAWNED, Value.of(true), PMIX_PARENT_ID, parent.proc())));
    if (onHost.launch().spec().has(Feature.DAEMONS)) {
      facts.put(PMIX_DEBUG_TARGET, Proc.all(onHost.launch().spec().debugTarget().orElse("")));
    }
    onHost.resources().keys().forEach(facts::putIfAbsent);
    return facts;
  }

  public Map<String, Value> ofHost(int host) {
    Map<String, Value> facts = new LinkedHashMap<>();
    facts.put(PMIX_HOSTNAME, Value.of(placement.hostName(host)));
    facts.put(PMIX_NODEID, uint32(host));
    addPeers(host, facts);
    return facts;
  }

  public Map<String, Value> ofApp(int app) {
    Map<String, Value> facts = new LinkedHashMap<>();
    facts.put(PMIX_APPNUM, uint32(app));
    facts.put(PMIX_APP_SIZE, uint32(placement.sizeOf(app)));
    facts.put(PMIX_APPLDR, rank(placement.firstRankOf(app)));
    addSet(app, facts);
    return facts;
  }

  public Map<String, Value> ofRank(int rank) {
    int app = placement.appOf(rank);
    Value localRank = new Value.Int(DataType.UINT16, placement.localRankOf(rank));
    Map<String, Value> facts = new LinkedHashMap<>();
    facts.put(PMIX_GLOBAL_RANK, rank(rank));
    facts.put(PMIX_APPNUM, uint32(app));
    facts.put(PMIX_APP_RANK, rank(rank - placement.firstRankOf(app)));
    facts.put(PMIX_LOCAL_RANK, localRank);
    facts.put(PMIX_NODE_RANK, localRank);
    facts.put(PMIX_HOSTNAME, Value.of(placement.hostNameOf(rank)));
    facts.put(PMIX_NODEID, uint32(placement.hostOf(rank)));
    onHost.launch().parent().ifPresent(parent -> facts.put(PMIX_PARENT_ID, parent.proc()));
    addSet(app, facts);
    CpuSet cpus = onHost.cpusOf(rank);
    if (!cpus.isEmpty()) {
      facts.put(PMIX_CPUSET, Value.of(cpus.toString()));
      facts.put(PMIX_LOCALITY_STRING, Value.of(onHost.resources().topology().locality(cpus)));
      facts.put(PMIX_PACKAGE_RANK, new Value.Int(DataType.UINT16, packageRank(rank)));
    }
    return facts;
  }

  /** A rank's place among those bound to its package, by which an MPI shares out network cards. */
  private int packageRank(int rank) {
    CpuSet home =
        onHost.resources().topology().touching(Level.PACKAGE, onHost.cpusOf(rank)).getFirst();
    int before = 0;
    for (CpuSet other : onHost.resources().cpus().subList(0, placement.localRankOf(rank))) {
      before += other.intersects(home) ? 1 : 0;
    }
    return before;
  }

  /** libpmix 4 looks for this among a rank's facts, and later releases among its program's. */
  private void addSet(int app, Map<String, Value> facts) {
    Optional<String> set = onHost.launch().spec().apps().get(app).set();
    set.ifPresent(name -> facts.put(PMIX_PSET_NAME, Value.of(name)));
  }

  private void addPeers(int host, Map<String, Value> facts) {
    int[] ranks = placement.ranksOn(host);
    StringJoiner peers = new StringJoiner(",");
    for (int rank : ranks) {
      peers.add(String.valueOf(rank));
    }
    facts.put(PMIX_LOCAL_PEERS, Value.of(peers.toString()));
    facts.put(PMIX_LOCAL_SIZE, uint32(ranks.length));
    facts.put(PMIX_NODE_SIZE, uint32(ranks.length));
    facts.put(PMIX_LOCALLDR, rank(ranks[0]));
    if (host == onHost.host()) {
      facts.put(PMIX_NODE_OVERSUBSCRIBED, Value.of(onHost.resources().oversubscribed()));
    }
  }

  private static Value uint32(int value) {
    return new Value.Int(DataType.UINT32, value);
  }

  private static Value rank(int rank) {
    return new Value.Int(DataType.RANK, rank);
  }
}
