package dev.convene.runtime.core.head;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.App;
import java.util.List;

/** A job's ranks, as PMIx lists them for a debugger. */
public final class ProcessTable {

  private ProcessTable() {}

  static boolean isAskedBy(HeadRequest.Query query) {
    return query.questions().size() == 1
        && List.of(PMIX_QUERY_PROC_TABLE, PMIX_QUERY_LOCAL_PROC_TABLE)
            .contains(query.questions().getFirst().key());
  }

  /** The answer to one of those queries, for an asker on this Node. */
  public static Value of(String key, int node, Message.Launch launch, Inspection inspection) {
    return new Value.Array(
        DataType.PROC_INFO,
        inspection.ranks().stream()
            .filter(
                rank ->
                    key.equals(PMIX_QUERY_PROC_TABLE)
                        || launch.placement().nodeOf(rank.rank()) == node)
            .map(rank -> row(launch, rank))
            .toList());
  }

  private static Value row(Message.Launch launch, Inspection.Rank rank) {
    int state =
        switch (rank.state()) {
          case PENDING -> PMIX_PROC_STATE_LAUNCH_UNDERWAY;
          case UNKNOWN -> PMIX_PROC_STATE_UNDEF;
          case HELD, STARTED, FINALIZED, STOPPED -> PMIX_PROC_STATE_RUNNING;
          case JOINED -> PMIX_PROC_STATE_CONNECTED;
          case ENDED -> PMIX_PROC_STATE_TERMINATED;
        };
    App app = launch.spec().apps().get(launch.placement().appOf(rank.rank()));
    return new Value.Struct(
        DataType.PROC_INFO,
        List.of(
            new Proc(launch.name(), rank.rank()),
            Value.of(rank.host()),
            Value.of(app.command().getFirst()),
            new Value.Int(DataType.PID, rank.pid()),
            new Value.Int(DataType.PROC_STATE, state)));
  }
}
