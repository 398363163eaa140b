package dev.convene.runtime.core.pmi;

import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.ReservedKeys;
import dev.convene.runtime.job.Placement;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.Map;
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

  private final Map<Namespace, Map<Encoding, byte[]>> packed = new WeakHashMap<>();

  byte[] of(Namespace job, Encoding encoding) {
    return packed
        .computeIfAbsent(job, key -> new EnumMap<>(Encoding.class))
        .computeIfAbsent(encoding, key -> describe(job).toArray(encoding));
  }

  private static JobInfo describe(Namespace job) {
    Placement placement = job.onHost().placement();
    ReservedKeys reservedKeys = job.reservedKeys();
    JobInfo info =
        new JobInfo(
            job.onHost().name(),
            reservedKeys.ofJob(),
            new ArrayList<>(),
            new ArrayList<>(),
            new TreeMap<>());
    for (int host = 0; host < placement.hostCount(); host++) {
      if (placement.size() <= MAX_RANKS_IN_FULL || host == job.onHost().host()) {
        info.hosts().add(reservedKeys.ofHost(host));
        for (int rank : placement.ranksOn(host)) {
          info.ranks().put(rank, reservedKeys.ofRank(rank));
        }
      }
    }
    for (int app = 0; app < placement.appCount(); app++) {
      info.apps().add(reservedKeys.ofApp(app));
    }

    return info;
  }
}
