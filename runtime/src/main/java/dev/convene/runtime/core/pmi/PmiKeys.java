package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.exchange.Namespace;
import dev.convene.runtime.core.exchange.PmiKvs;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.job.Placement;
import java.util.Optional;

/** The keys of PMI-1 and PMI-2: those that ranks put, and those that the launcher provides. */
final class PmiKeys {
  static final int MAX_KEY = 64;
  static final int MAX_VALUE = 1024;

  private PmiKeys() {}

  static Optional<String> get(Namespace job, String key) {
    return key.equals("PMI_process_mapping")
        ? mapping(job.onHost().placement())
        : job.jobKvs().get(key);
  }

  /** Returns why the value was refused, if it was. A value is never truncated. */
  static Optional<String> put(PmiKvs kvs, Session session, PmiMessage request) {
    String key = request.text("key");
    String value = request.text("value");
    if (RawText.encode(key).length > MAX_KEY) {
      session.notice("cannot put a key of more than " + MAX_KEY + " bytes");
      return Optional.of("key_too_long");
    } else if (RawText.encode(value).length > MAX_VALUE) {
      session.notice("cannot put a value of more than " + MAX_VALUE + " bytes");
      return Optional.of("value_too_long");
    }
    return kvs.put(session, key, value) ? Optional.empty() : Optional.of("store_full");
  }

  /**
   * The value of {@code PMI_process_mapping}: which ranks share a host, as runs of (first host,
   * hosts, ranks on each). Every rank is spelled out, since Intel MPI does not repeat a pattern.
   * Without this key, ranks compare host names instead.
   */
  static Optional<String> mapping(Placement placement) {
    StringBuilder text = new StringBuilder("(vector");
    int rank = 0;
    while (rank < placement.size() && text.length() < MAX_VALUE) {
      int first = placement.hostOf(rank);
      int each = placement.runLength(rank);
      int hosts = 0;
      do {
        hosts++;
        rank += each;
      } while (rank < placement.size()
          && placement.hostOf(rank) == first + hosts
          && placement.runLength(rank) == each);
      text.append(",(")
          .append(first)
          .append(',')
          .append(hosts)
          .append(',')
          .append(each)
          .append(')');
    }
    return text.append(')').length() < MAX_VALUE ? Optional.of(text.toString()) : Optional.empty();
  }
}
