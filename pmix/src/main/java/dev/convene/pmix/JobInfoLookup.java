package dev.convene.pmix;

import dev.convene.pmix.data.Key;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.JobInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** Finds a reserved key in a job's description. Servers differ in where they put each key. */
record JobInfoLookup(JobInfo info, int self) {
  /** Looks at the rank, then at its host and its program, then at the job. */
  Optional<Value> find(int rank, String key) {
    int subject = rank < 0 ? self : rank;
    Map<String, Value> own = info.ranks().getOrDefault(subject, Map.of());
    List<Map<String, Value>> places = new ArrayList<>();
    places.add(rank < 0 ? info.jobKeys() : own);
    info.hosts().stream().filter(host -> runsOn(subject, own, host)).forEach(places::add);
    info.apps().stream().filter(app -> agree(own, app, Keys.APP_NUMBER)).forEach(places::add);
    places.add(info.jobKeys());
    return places.stream().map(place -> place.get(key)).filter(Objects::nonNull).findFirst();
  }

  // Slurm gives every rank the node id 0, so hosts are matched by name or by their list of ranks.
  private static boolean runsOn(int rank, Map<String, Value> own, Map<String, Value> host) {
    return agree(own, host, Keys.HOST_NAME)
        || (host.get(Keys.LOCAL_PEERS.name()) instanceof Value.Text peers
            && ("," + peers.asString() + ",").contains("," + rank + ","));
  }

  private static boolean agree(Map<String, Value> one, Map<String, Value> other, Key<?> key) {
    Value first = one.get(key.name());
    Value second = other.get(key.name());
    return first != null && second != null && key.read(first).equals(key.read(second));
  }
}
