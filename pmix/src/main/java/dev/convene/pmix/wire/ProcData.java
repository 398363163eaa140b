package dev.convene.pmix.wire;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One process's values, as the reply to a get carries them. */
public record ProcData(Proc owner, Map<String, Value> values) {
  public Packer write(Packer out) {
    return out.blob(out.nested().proc(owner).entries(values));
  }

  /** Reads to the end of a reply, which may hold other processes than the one asked for. */
  public static List<ProcData> readAll(Unpacker in) {
    List<ProcData> all = new ArrayList<>();
    while (in.hasMore()) {
      Unpacker blob = in.blob();
      all.add(new ProcData(blob.proc(), blob.entries()));
    }
    return all;
  }
}
