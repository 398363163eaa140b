package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import java.util.List;
import java.util.Map;

/** The limit on the memory that one job's values take on a host. */
public final class Quota {
  private static final long LIMIT = 256L << 20;
  private static final int OBJECT = 48;

  private long used;

  /**
   * Takes room, or gives it back if the amount is negative. Returns false if there is too little.
   */
  boolean take(long amount) {
    if (used + amount > LIMIT) {
      return false;
    }
    used += amount;
    return true;
  }

  static String refusal(int rank) {
    return "refused values from rank "
        + rank
        + ": a job may store "
        + (LIMIT >> 20)
        + " MiB on a host";
  }

  /** How many more bytes a store takes once these entries have been put into it. */
  public static long growth(Map<String, Value> store, Map<String, Value> entries) {
    long growth = 0;
    for (Map.Entry<String, Value> entry : entries.entrySet()) {
      Value old = store.get(entry.getKey());
      growth += weight(entry.getValue()) + (old == null ? weight(entry.getKey()) : -weight(old));
    }
    return growth;
  }

  static long weight(String text) {
    return OBJECT + (long) text.length();
  }

  @SuppressWarnings("IfChainToSwitch") // A switch takes milliseconds to link.
  static long weight(Value value) {
    if (value instanceof Value.Text text) {
      return weight(text.asString());
    } else if (value instanceof Value.Bytes bytes) {
      return OBJECT + (long) bytes.size();
    } else if (value instanceof Value.Array array) {
      return weight(array.elements());
    } else if (value instanceof Value.Struct struct) {
      return weight(struct.fields());
    } else if (value instanceof Info info) {
      return weight(info.key()) + weight(info.value());
    }
    return value instanceof Proc proc ? weight(proc.job()) : OBJECT;
  }

  private static long weight(List<Value> values) {
    long sum = OBJECT;
    for (Value value : values) {
      sum += weight(value);
    }
    return sum;
  }
}
