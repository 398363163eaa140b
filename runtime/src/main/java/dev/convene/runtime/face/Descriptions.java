package dev.convene.runtime.face;

import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.runtime.exchange.Facts;
import dev.convene.runtime.exchange.Namespace;
import dev.convene.runtime.job.Placement;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Each job's description as PMIx sends it. Every rank of a host gets the same, so it is packed
 * once.
 */
final class Descriptions {
  private final Map<Namespace, Map<Encoding, byte[]>> packed = new java.util.WeakHashMap<>();

  byte[] of(Namespace job, Encoding encoding) {
    return packed
        .computeIfAbsent(job, key -> new EnumMap<>(Encoding.class))
        .computeIfAbsent(encoding, key -> describe(job).toArray(encoding));
  }

  private static JobInfo describe(Namespace job) {
    Placement placement = job.roster().placement();
    Facts facts = job.facts();
    JobInfo info =
        new JobInfo(
            job.roster().name(),
            facts.ofJob(),
            new ArrayList<>(),
            new ArrayList<>(),
            new LinkedHashMap<>());
    for (int host = 0; host < placement.hosts().size(); host++) {
      info.hosts().add(facts.ofHost(host));
    }
    for (int app = 0; app < placement.appCount(); app++) {
      info.apps().add(facts.ofApp(app));
    }
    for (int rank = 0; rank < placement.size(); rank++) {
      info.ranks().put(rank, facts.ofRank(rank));
    }
    return info;
  }
}
