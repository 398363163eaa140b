package dev.convene.runtime.core.exchange;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A key-value space of PMI: text values that belong to no particular rank.
 *
 * <p>Every fence between hosts carries this host's puts, until one has brought them to all hosts of
 * the job. It is not enough that such a fence has begun, since another may end before it.
 */
public final class PmiKvs {
  private record Reader(Wait pending, String key, Consumer<Optional<String>> answer) {}

  private final Namespace job;
  private final Map<String, Value> values = new HashMap<>();
  private final Map<String, String> unsent = new HashMap<>();

  /** The puts that a fence has taken, and that some host may still lack. */
  private final Map<String, String> sent = new HashMap<>();

  private final List<Reader> readers = new ArrayList<>();

  PmiKvs(Namespace job) {
    this.job = job;
  }

  /** Returns false if the job has stored too much. */
  public boolean put(Session writer, String key, String value) {
    Map<String, Value> entry = Map.of(key, Value.of(value));
    if (!job.quota().take(Quota.growth(values, entry))) {
      job.notice(job.quota().refusal(writer.rank()));
      return false;
    }
    values.putAll(entry);
    if (job.placement().hostCount() > 1) {
      unsent.put(key, value);
    }
    answerReaders(reader -> reader.key().equals(key));
    return true;
  }

  public Optional<String> get(String key) {
    return Optional.ofNullable(values.get(key)).map(Value::asString);
  }

  /** Answers when a rank of this host puts the key, or when no rank is left that could put it. */
  public void await(Session session, String key, Consumer<Optional<String>> answer) {
    if (values.containsKey(key) || writers().cardinality() <= 1 || session.isWaiting()) {
      answer.accept(get(key));
      return;
    }
    Wait wait = new Wait(session, "for a rank of its host to put " + RawText.quoted(key));
    wait.list(new Reader(wait, key, answer), readers);
    String what = "for a rank of this host to put '" + RawText.printable(key) + "'";
    wait.after(job.stallAfter(), () -> job.reportStall(RankSet.of(session.rank()), what));
  }

  /** The entries that a fence is to carry from this host. */
  Map<String, String> outgoing() {
    sent.putAll(unsent);
    unsent.clear();
    return Collections.unmodifiableMap(sent);
  }

  /** Takes what a fence has brought. {@code everywhere} says that all hosts of the job get it. */
  void merge(Map<String, String> entries, boolean everywhere) {
    for (Map.Entry<String, String> entry : entries.entrySet()) {
      String key = entry.getKey();
      if (everywhere || !entry.getValue().equals(sent.get(key))) {
        sent.remove(key);
      }
      // A put that was made during the fence is newer.
      if (!unsent.containsKey(key)) {
        Map<String, Value> one = Map.of(key, Value.of(entry.getValue()));
        job.memory().take(Quota.growth(values, one));
        values.putAll(one);
      }
    }
  }

  /** Called when a rank has ended. If no writer is left, the waiting readers are answered. */
  void ended() {
    if (!readers.isEmpty() && writers().isEmpty()) {
      answerReaders(reader -> true);
    }
  }

  /** The ranks of this host that may still put something. */
  private BitSet writers() {
    BitSet writers = new BitSet();
    for (int rank : job.plan().localRanks()) {
      writers.set(rank, !job.rankState(rank).hasEnded());
    }
    readers.forEach(reader -> writers.clear(reader.pending().rank()));
    return writers;
  }

  private void answerReaders(Predicate<Reader> due) {
    for (Reader reader : List.copyOf(readers)) {
      if (due.test(reader) && reader.pending().end()) {
        reader.answer().accept(get(reader.key()));
      }
    }
  }
}
