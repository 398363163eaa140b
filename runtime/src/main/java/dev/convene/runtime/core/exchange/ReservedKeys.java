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
import java.util.function.Supplier;

/**
 * The reserved PMIx keys that the launcher provides for a job, with the Standard's types.
 *
 * <p>A new PMIx key is added here: put it in {@link #ofJob}, {@link #ofHost}, {@link #ofApp} or
 * {@link #ofRank}, by what it describes. Its name is a constant of {@link
 * dev.convene.pmix.standard.Standard}. Ranks then get it with the job's information, and from
 * {@code PMIx_Get}.
 */
public final class ReservedKeys {
  private final JobOnHost onHost;
  private final Placement placement;

  private final Supplier<String> directory;

  ReservedKeys(JobOnHost onHost, Supplier<String> directory) {
    this.directory = directory;
    this.onHost = onHost;
    this.placement = onHost.placement();
  }

  /**
   * The job's keys. This host's keys are among them too, where every release of libpmix can read
   * them.
   */
  public Map<String, Value> ofJob() {
    Map<String, Value> keys = new LinkedHashMap<>();
    keys.put(PMIX_JOBID, Value.of(onHost.name()));
    keys.put(PMIX_JOB_SIZE, uint32(placement.size()));
    keys.put(PMIX_UNIV_SIZE, uint32(placement.universe()));
    keys.put(PMIX_MAX_PROCS, uint32(placement.universe()));
    keys.put(PMIX_JOB_NUM_APPS, uint32(placement.appCount()));
    keys.put(PMIX_NUM_NODES, uint32(placement.hostCount()));
    StringJoiner hosts = new StringJoiner(",");
    placement.hosts().forEach(host -> hosts.add(host.name()));
    keys.put(PMIX_NODE_LIST, Value.of(hosts.toString()));
    if (onHost.host() >= 0) {
      keys.put(PMIX_TMPDIR, Value.of(directory.get()));
      keys.put(PMIX_NSDIR, Value.of(directory.get()));
      // This tells Open MPI that the launcher removes those directories, so it leaves them alone.
      keys.put(PMIX_TDIR_RMCLEAN, Value.of(true));
      addPeers(onHost.host(), keys);
    }
    if (onHost.launch().parent().isPresent()) {
      keys.put(PMIX_SPAWNED, Value.of(true));
      keys.put(PMIX_PARENT_ID, onHost.launch().parent().get().proc());
    }
    if (onHost.launch().spec().has(Feature.DAEMONS)) {
      keys.put(PMIX_DEBUG_TARGET, Proc.all(onHost.launch().spec().debugTarget().orElse("")));
    }
    onHost.keys().forEach(keys::putIfAbsent);
    return keys;
  }

  public Map<String, Value> ofHost(int host) {
    Map<String, Value> keys = new LinkedHashMap<>();
    keys.put(PMIX_HOSTNAME, Value.of(placement.hostName(host)));
    keys.put(PMIX_NODEID, uint32(host));
    addPeers(host, keys);
    return keys;
  }

  public Map<String, Value> ofApp(int app) {
    Map<String, Value> keys = new LinkedHashMap<>();
    keys.put(PMIX_APPNUM, uint32(app));
    keys.put(PMIX_APP_SIZE, uint32(placement.sizeOf(app)));
    keys.put(PMIX_APPLDR, rank(placement.firstRankOf(app)));
    addSet(app, keys);
    return keys;
  }

  public Map<String, Value> ofRank(int rank) {
    int app = placement.appOf(rank);
    Value localRank = new Value.Int(DataType.UINT16, placement.localRankOf(rank));
    Map<String, Value> keys = new LinkedHashMap<>();
    keys.put(PMIX_GLOBAL_RANK, rank(rank));
    keys.put(PMIX_APPNUM, uint32(app));
    keys.put(PMIX_APP_RANK, rank(rank - placement.firstRankOf(app)));
    keys.put(PMIX_LOCAL_RANK, localRank);
    keys.put(PMIX_NODE_RANK, localRank);
    keys.put(PMIX_HOSTNAME, Value.of(placement.hostNameOf(rank)));
    keys.put(PMIX_NODEID, uint32(placement.hostOf(rank)));
    onHost.launch().parent().ifPresent(parent -> keys.put(PMIX_PARENT_ID, parent.proc()));
    addSet(app, keys);
    CpuSet cpus = onHost.plan().cpusOf(rank);
    if (!cpus.isEmpty()) {
      keys.put(PMIX_CPUSET, Value.of(cpus.toString()));
      keys.put(PMIX_LOCALITY_STRING, Value.of(onHost.plan().topology().locality(cpus)));
      keys.put(PMIX_PACKAGE_RANK, new Value.Int(DataType.UINT16, packageRank(rank)));
    }
    return keys;
  }

  /**
   * A rank's index among the ranks bound to its package. An MPI uses it to share out network cards.
   */
  private int packageRank(int rank) {
    CpuSet home =
        onHost.plan().topology().touching(Level.PACKAGE, onHost.plan().cpusOf(rank)).getFirst();
    int before = 0;
    for (CpuSet other : onHost.plan().cpus().subList(0, placement.localRankOf(rank))) {
      before += other.intersects(home) ? 1 : 0;
    }
    return before;
  }

  /**
   * Adds the process set. libpmix 4 looks for it among a rank's keys, and later releases among its
   * program's.
   */
  private void addSet(int app, Map<String, Value> keys) {
    Optional<String> set = onHost.launch().spec().apps().get(app).set();
    set.ifPresent(name -> keys.put(PMIX_PSET_NAME, Value.of(name)));
  }

  private void addPeers(int host, Map<String, Value> keys) {
    int[] ranks = placement.ranksOn(host);
    StringJoiner peers = new StringJoiner(",");
    for (int rank : ranks) {
      peers.add(String.valueOf(rank));
    }
    keys.put(PMIX_LOCAL_PEERS, Value.of(peers.toString()));
    keys.put(PMIX_LOCAL_SIZE, uint32(ranks.length));
    keys.put(PMIX_NODE_SIZE, uint32(ranks.length));
    keys.put(PMIX_LOCALLDR, rank(ranks[0]));
    // The key is never false: Open MPI 5 yields in every wait if it exists, whatever its value.
    if (host == onHost.host() && onHost.oversubscribed()) {
      keys.put(PMIX_NODE_OVERSUBSCRIBED, Value.of(true));
    }
  }

  private static Value uint32(int value) {
    return new Value.Int(DataType.UINT32, value);
  }

  private static Value rank(int rank) {
    return new Value.Int(DataType.RANK, rank);
  }
}
