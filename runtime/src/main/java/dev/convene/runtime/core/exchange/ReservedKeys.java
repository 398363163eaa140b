package dev.convene.runtime.core.exchange;

import static dev.convene.pmix.standard.Standard.*;
import static dev.convene.pmix.standard.Standard.PMIX_APPLDR;
import static dev.convene.pmix.standard.Standard.PMIX_APPNUM;
import static dev.convene.pmix.standard.Standard.PMIX_APP_RANK;
import static dev.convene.pmix.standard.Standard.PMIX_APP_SIZE;
import static dev.convene.pmix.standard.Standard.PMIX_CPUSET;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_TARGET;
import static dev.convene.pmix.standard.Standard.PMIX_DEVICE_DISTANCES;
import static dev.convene.pmix.standard.Standard.PMIX_GLOBAL_RANK;
import static dev.convene.pmix.standard.Standard.PMIX_HOSTNAME;
import static dev.convene.pmix.standard.Standard.PMIX_JOBID;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_NUM_APPS;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_SIZE;
import static dev.convene.pmix.standard.Standard.PMIX_LOCALITY_STRING;
import static dev.convene.pmix.standard.Standard.PMIX_LOCALLDR;
import static dev.convene.pmix.standard.Standard.PMIX_LOCAL_PEERS;
import static dev.convene.pmix.standard.Standard.PMIX_LOCAL_RANK;
import static dev.convene.pmix.standard.Standard.PMIX_LOCAL_SIZE;
import static dev.convene.pmix.standard.Standard.PMIX_MAX_PROCS;
import static dev.convene.pmix.standard.Standard.PMIX_NODEID;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_LIST;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_OVERSUBSCRIBED;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_RANK;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_SIZE;
import static dev.convene.pmix.standard.Standard.PMIX_NSDIR;
import static dev.convene.pmix.standard.Standard.PMIX_NUM_NODES;
import static dev.convene.pmix.standard.Standard.PMIX_PACKAGE_RANK;
import static dev.convene.pmix.standard.Standard.PMIX_PARENT_ID;
import static dev.convene.pmix.standard.Standard.PMIX_PSET_NAME;
import static dev.convene.pmix.standard.Standard.PMIX_SPAWNED;
import static dev.convene.pmix.standard.Standard.PMIX_TDIR_RMCLEAN;
import static dev.convene.pmix.standard.Standard.PMIX_TMPDIR;
import static dev.convene.pmix.standard.Standard.PMIX_UNIV_SIZE;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.RankOffsets;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.plan.hardware.NetworkCard;
import dev.convene.runtime.plan.hosts.Hosts;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Supplier;

/**
 * The reserved PMIx keys that the launcher provides for a job, with the Standard's types.
 *
 * <p>A new PMIx key is added here: put it in {@link #ofJob}, {@link #ofHost}, {@link #ofApp} or
 * {@link #ofRank}, by what it describes. Its name is a constant of {@link
 * dev.convene.pmix.standard.Standard}. Ranks then get it with the job's information, and from
 * {@code PMIx_Get}. A key that is large or costly to find belongs in {@code core.pmi.OnDemandKeys}.
 */
public final class ReservedKeys {
  /** A longer command line is left out of the job's information, and served on demand. */
  private static final int MAX_COMMAND_LINE = 4096;

  /** Open MPI takes this node rank for none. */
  private static final int NO_NODE_RANK = 0xffff;

  private final JobOnHost onHost;
  private final String ownHost;
  private final RankOffsets offsets;
  private final Placement placement;

  private final Supplier<String> directory;

  ReservedKeys(JobOnHost onHost, String ownHost, Supplier<String> directory) {
    this.ownHost = ownHost;
    offsets = onHost.launch().offsets();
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
    keys.put(PMIX_NPROC_OFFSET, rank(offsets.firstGlobalRank()));
    Layout layout = onHost.launch().spec().layout();
    keys.put(PMIX_MAPBY, Value.of(PolicyNames.mapping(layout)));
    keys.put(PMIX_RANKBY, Value.of(PolicyNames.ranking(layout)));
    keys.put(PMIX_BINDTO, Value.of(PolicyNames.binding(layout)));
    if (placement.appCount() > 1) {
      addOpenMpiPrograms(keys);
    }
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
    Optional<String> target = onHost.launch().spec().debugTarget();
    if (target.isPresent()) {
      keys.put(PMIX_DEBUG_TARGET, Proc.all(target.get()));
    }
    onHost.keys().forEach(keys::putIfAbsent);
    return keys;
  }

  public Map<String, Value> ofHost(int host) {
    Map<String, Value> keys = new LinkedHashMap<>();
    keys.put(PMIX_HOSTNAME, Value.of(placement.hostName(host)));
    keys.put(PMIX_NODEID, uint32(placement.node(host)));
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

  /**
   * What a program was started with. Open MPI 5 makes {@code MPI_INFO_ENV} of it, and looks only in
   * the job's information.
   */
  public Map<String, Value> startOf(int app) {
    Map<String, Value> keys = new LinkedHashMap<>();
    keys.put(PMIX_WDIR, Value.of(onHost.launch().spec().apps().get(app).directory()));
    String line = commandLine(app);
    if (line.length() <= MAX_COMMAND_LINE) {
      keys.put(PMIX_APP_ARGV, Value.of(line));
    }
    return keys;
  }

  public String commandLine(int app) {
    return String.join(" ", onHost.launch().spec().apps().get(app).command());
  }

  /** The other names of a host. Those of loopback are names of the asker's own. */
  public List<String> aliasesOf(int host) {
    String name = placement.hostName(host);
    Set<String> aliases = new LinkedHashSet<>(List.of(Hosts.shortName(name)));
    if (host == onHost.host()) {
      aliases.addAll(List.of(ownHost, Hosts.shortName(ownHost), "localhost", "127.0.0.1"));
    }
    aliases.remove(name);
    return List.copyOf(aliases);
  }

  public Map<String, Value> ofRank(int rank) {
    int app = placement.appOf(rank);
    int localRank = placement.localRankOf(rank);
    int nodeRank = offsets.firstNodeRank(placement.nodeOf(rank)) + localRank;
    Map<String, Value> keys = new LinkedHashMap<>();
    keys.put(PMIX_GLOBAL_RANK, rank(offsets.firstGlobalRank() + rank));
    keys.put(PMIX_APPNUM, uint32(app));
    keys.put(PMIX_APP_RANK, rank(rank - placement.firstRankOf(app)));
    keys.put(PMIX_LOCAL_RANK, new Value.Int(DataType.UINT16, localRank));
    keys.put(PMIX_NODE_RANK, new Value.Int(DataType.UINT16, Math.min(nodeRank, NO_NODE_RANK)));
    keys.put(PMIX_HOSTNAME, Value.of(placement.hostNameOf(rank)));
    // Open MPI compares this between jobs, so it is the host's number in the pool.
    keys.put(PMIX_NODEID, uint32(placement.nodeOf(rank)));
    onHost.launch().parent().ifPresent(parent -> keys.put(PMIX_PARENT_ID, parent.proc()));
    addSet(app, keys);
    CpuSet cpus = onHost.plan().cpusOf(rank);
    if (!cpus.isEmpty()) {
      keys.put(PMIX_CPUSET, Value.of(cpus.toString()));
      keys.put(PMIX_LOCALITY_STRING, Value.of(onHost.plan().topology().locality(cpus)));
      keys.put(PMIX_PACKAGE_RANK, new Value.Int(DataType.UINT16, packageRank(rank)));
      List<NetworkCard> cards = onHost.plan().hardware().cards();
      // A pool may know its cards from an earlier job, which must not change this one's keys.
      if (!cards.isEmpty() && JobOptions.of(onHost.plan().spec()).needsHardware()) {
        keys.put(PMIX_DEVICE_DISTANCES, DeviceDistances.of(cards, cpus));
      }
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

  /** Without these, Open MPI 5 reports one program that has all the ranks. */
  private void addOpenMpiPrograms(Map<String, Value> keys) {
    StringJoiner sizes = new StringJoiner(" ");
    StringJoiner firstRanks = new StringJoiner(" ");
    for (int app = 0; app < placement.appCount(); app++) {
      sizes.add(String.valueOf(placement.sizeOf(app)));
      firstRanks.add(String.valueOf(placement.firstRankOf(app)));
    }
    keys.put("OMPI_APP_SIZES", Value.of(sizes.toString()));
    keys.put("OMPI_FIRST_RANKS", Value.of(firstRanks.toString()));
  }

  private void addPeers(int host, Map<String, Value> keys) {
    int[] ranks = placement.ranksOn(host);
    StringJoiner peers = new StringJoiner(",");
    for (int rank : ranks) {
      peers.add(String.valueOf(rank));
    }
    keys.put(PMIX_LOCAL_PEERS, Value.of(peers.toString()));
    keys.put(PMIX_LOCAL_SIZE, uint32(ranks.length));
    keys.put(PMIX_NODE_SIZE, uint32(ranks.length + offsets.othersOn(placement.node(host))));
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
