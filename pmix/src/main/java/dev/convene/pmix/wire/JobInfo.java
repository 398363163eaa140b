package dev.convene.pmix.wire;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What a server tells each client about its job.
 *
 * @param jobKeys those of the job as a whole, and of its session
 * @param hosts each host's, led by its name: libpmix crashes on a host without one
 * @param apps each program's, led by its number
 * @param ranks each rank's
 */
public record JobInfo(
    String job,
    Map<String, Value> jobKeys,
    List<Map<String, Value>> hosts,
    List<Map<String, Value>> apps,
    Map<Integer, Map<String, Value>> ranks) {

  /** The whole reply, which alone of all replies has no status. */
  public byte[] toArray(Encoding encoding) {
    Packer out = new Packer(encoding).string(job).entries(jobKeys);
    hosts.forEach(host -> out.entry(PMIX_NODE_INFO_ARRAY, group(host)));
    apps.forEach(app -> out.entry(PMIX_APP_INFO_ARRAY, group(app)));
    ranks.forEach(
        (rank, values) ->
            out.entry(PMIX_PROC_BLOB, Value.of(out.nested().rank(rank).entries(values).toArray())));
    return out.toArray();
  }

  public static JobInfo read(Unpacker in) {
    JobInfo info =
        new JobInfo(
            in.string(),
            new LinkedHashMap<>(),
            new ArrayList<>(),
            new ArrayList<>(),
            new LinkedHashMap<>());
    while (in.hasMore()) {
      Info entry = in.entry();
      switch (entry.key()) {
        case PMIX_NODE_INFO_ARRAY -> info.hosts.add(ungroup(entry.value()));
        case PMIX_APP_INFO_ARRAY -> info.apps.add(ungroup(entry.value()));
        case PMIX_SESSION_INFO_ARRAY -> ungroup(entry.value()).forEach(info.jobKeys::putIfAbsent);
        case PMIX_PROC_BLOB -> {
          Unpacker blob = in.blob(entry.value());
          info.ranks
              .computeIfAbsent(blob.rank(), rank -> new LinkedHashMap<>())
              .putAll(blob.entries());
        }
        default -> info.jobKeys.put(entry.key(), entry.value());
      }
    }
    return info;
  }

  /** The keys of a host or a program, as the one value that holds them. */
  public static Value group(Map<String, Value> values) {
    List<Value> entries = new ArrayList<>();
    values.forEach((key, value) -> entries.add(new Info(key, value)));
    return new Value.Array(DataType.INFO, entries);
  }

  private static Map<String, Value> ungroup(Value group) {
    Map<String, Value> values = new LinkedHashMap<>();
    if (group instanceof Value.Array array) {
      for (Value element : array.elements()) {
        if (element instanceof Info info) {
          values.put(info.key(), info.value());
        }
      }
    }
    return values;
  }
}
