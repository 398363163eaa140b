package dev.convene.runtime.core.exchange;

import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.ExchangeMessage.Snapshot;
import dev.convene.runtime.core.platform.MemoryBudget;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/**
 * The memory that one job's values and cached events take on a host. They have a fixed limit, and
 * draw on the process's budget.
 */
public final class Quota {
  private static final long LIMIT = 256L << 20;
  private static final int OBJECT = 48;

  private final MemoryBudget.Account memory;
  private final Supplier<String> shortage;
  private long used;
  private boolean overLimit;

  Quota(MemoryBudget.Account memory, Supplier<String> shortage) {
    this.memory = memory;
    this.shortage = shortage;
  }

  /**
   * Takes room, or gives it back if the amount is negative. Returns false if there is too little.
   */
  boolean take(long amount) {
    overLimit = used + amount > LIMIT;
    if (overLimit || !memory.tryTake(amount)) {
      return false;
    }
    used += amount;
    return true;
  }

  /** Why the last {@link #take} has failed. */
  String refusal(int rank) {
    String why = overLimit ? "a job may store " + (LIMIT >> 20) + " MiB on a host" : shortage.get();
    return "refused values from rank " + rank + ": " + why;
  }

  public static long weight(Event event) {
    return 4 * OBJECT + weight(List.<Value>copyOf(event.details()));
  }

  static long weight(Snapshot snapshot) {
    return 4 * OBJECT + growth(Map.of(), snapshot.visible());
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
  public static long weight(Value value) {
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
