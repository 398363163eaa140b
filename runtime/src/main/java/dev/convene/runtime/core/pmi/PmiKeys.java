package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.exchange.PmiKvs;
import dev.convene.runtime.core.exchange.RankServices.TopologyForm;
import dev.convene.runtime.core.exchange.Session;
import dev.convene.runtime.job.Placement;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** The keys of PMI-1 and PMI-2: those that ranks put, and those that the launcher provides. */
final class PmiKeys {
  static final int MAX_KEY = 64;
  static final int MAX_VALUE = 1024;

  static final String MAPPING = "PMI_process_mapping";

  /**
   * The room, with the NUL, that MPICH up to 4.1 has for a value: its line of 1,024 bytes, less the
   * longest name and key, less 30. It cuts a longer mapping, and crashes on what is left.
   */
  static final int MAX_PMI1_MAPPING = 674;

  private static final String TOPOLOGY = "PMI_hwloc_xmlfile";

  /**
   * MPICH asks for these in MPI_Init, in the releases whose ranks then wait for each other in
   * shared memory.
   */
  private static final List<String> MPICH_5_KEYS = List.of(TOPOLOGY, "PMI_mpi_memory_alloc_kinds");

  private PmiKeys() {}

  static void get(Session session, String key, Consumer<Optional<String>> answer) {
    if (MPICH_5_KEYS.contains(key)) {
      session.awaitLocalRanks();
    }
    if (key.equals(TOPOLOGY)) {
      // MPICH's client ends a value at a blank.
      session.topology(
          TopologyForm.FILE, file -> answer.accept(file.filter(path -> !path.contains(" "))));
    } else if (key.equals(MAPPING)) {
      answer.accept(mapping(session.job().placement(), MAX_VALUE));
    } else {
      answer.accept(session.job().jobKvs().get(key));
    }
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
   * hosts, ranks on each). Every rank is spelled out, since Intel MPI does not repeat a pattern. A
   * value that needs more than {@code room} bytes is left out, and ranks then compare host names
   * instead.
   */
  static Optional<String> mapping(Placement placement, int room) {
    StringBuilder text = new StringBuilder("(vector");
    int rank = 0;
    while (rank < placement.size() && text.length() < room) {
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
    return text.append(')').length() < room ? Optional.of(text.toString()) : Optional.empty();
  }
}
