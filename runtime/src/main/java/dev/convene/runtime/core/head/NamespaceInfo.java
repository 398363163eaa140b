package dev.convene.runtime.core.head;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Placement;
import java.util.ArrayList;
import java.util.List;

/** The answer to {@code PMIX_QUERY_NAMESPACE_INFO}, in the nesting that PRRTE gives it. */
final class NamespaceInfo {
  private NamespaceInfo() {}

  static Value of(List<Message.Launch> jobs) {
    return array(jobs.stream().<Value>map(job -> new Info(PMIX_JOB_INFO_ARRAY, of(job))).toList());
  }

  private static Value of(Message.Launch job) {
    Placement placement = job.placement();
    List<Value> entries = new ArrayList<>();
    entries.add(new Info(PMIX_NSPACE, Value.of(job.name())));
    String command = String.join(" ", job.spec().apps().getFirst().command());
    entries.add(new Info(PMIX_CMD_LINE, Value.of(command)));
    entries.add(new Info(PMIX_JOB_SIZE, new Value.Int(DataType.UINT32, placement.size())));
    for (int rank = 0; rank < placement.size(); rank++) {
      List<Value> row =
          List.of(
              new Info(PMIX_RANK, new Value.Int(DataType.RANK, rank)),
              new Info(PMIX_HOSTNAME, Value.of(placement.hostNameOf(rank))),
              new Info(
                  PMIX_LOCAL_RANK, new Value.Int(DataType.UINT16, placement.localRankOf(rank))));
      entries.add(new Info(PMIX_PROC_INFO_ARRAY, array(row)));
    }
    return array(entries);
  }

  private static Value array(List<Value> entries) {
    return new Value.Array(DataType.INFO, entries);
  }
}
