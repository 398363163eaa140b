package dev.convene.runtime.core.pmi;

import static dev.convene.pmix.standard.Standard.PMIX_HWLOC_XML_V2;

import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.ReservedKeys;
import dev.convene.runtime.job.Placement;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.WeakHashMap;

/**
 * Each job's description as PMIx sends it. Every rank of a host gets the same, so it is packed
 * once.
 */
final class JobInfoCache {
  /**
   * In a larger job, a rank gets only the keys of its own host, and asks for others when it needs
   * them.
   */
  private static final int MAX_RANKS_IN_FULL = 2048;

  /**
   * By job, and then by encoding, topology and directory. Another job may ask before that exists.
   */
  private final Map<Namespace, Map<List<Object>, byte[]>> packed = new WeakHashMap<>();

  /** The description for a rank of another job. */
  byte[] of(Namespace job, Encoding encoding) {
    return of(job, encoding, Optional.empty());
  }

  /** libpmix looks for hwloc's XML during PMIx_Init, in the description and nowhere else. */
  byte[] of(Namespace job, Encoding encoding, Optional<String> topology) {
    return packed
        .computeIfAbsent(job, key -> new HashMap<>())
        .computeIfAbsent(
            List.of(encoding, topology, job.directory()),
            key -> describe(job, topology).toArray(encoding));
  }

  /** Whether the description has the keys of every rank, and not only of those on this host. */
  static boolean hasAllRanks(Namespace job) {
    return job.placement().size() <= MAX_RANKS_IN_FULL;
  }

  private static JobInfo describe(Namespace job, Optional<String> topology) {
    Placement placement = job.onHost().placement();
    ReservedKeys reservedKeys = job.reservedKeys();
    JobInfo info =
        new JobInfo(
            job.onHost().name(),
            reservedKeys.ofJob(),
            new ArrayList<>(),
            new ArrayList<>(),
            new TreeMap<>());
    if (topology.isPresent()) {
      info.jobKeys().putIfAbsent(PMIX_HWLOC_XML_V2, Value.of(topology.get()));
    }
    for (int host = 0; host < placement.hostCount(); host++) {
      if (hasAllRanks(job) || host == job.onHost().host()) {
        info.hosts().add(reservedKeys.ofHost(host));
        for (int rank : placement.ranksOn(host)) {
          info.ranks().put(rank, reservedKeys.ofRank(rank));
        }
      }
    }
    // MPICH asks for a key of rank 0's host, and libpmix 5 crashes if it does not know that host.
    info.ranks().putIfAbsent(0, reservedKeys.ofRank(0));
    BitSet appsHere = new BitSet();
    for (int rank : job.plan().localRanks()) {
      appsHere.set(placement.appOf(rank));
    }
    for (int app = 0; app < placement.appCount(); app++) {
      Map<String, Value> keys = reservedKeys.ofApp(app);
      if (appsHere.get(app)) {
        keys.putAll(reservedKeys.startOf(app));
      }
      info.apps().add(keys);
    }

    return info;
  }
}
