package dev.convene.runtime.core.head;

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
  // The keys of the queries for all ranks, and for those on the asker's host.
  public static final String ALL = "pmix.qry.ptable";
  public static final String LOCAL = "pmix.qry.lptable";

  private static final int UNDEFINED = 0;
  private static final int LAUNCH_UNDERWAY = 2;
  private static final int RUNNING = 5;
  private static final int CONNECTED = 6;
  private static final int TERMINATED = 20;

  private ProcessTable() {}

  static boolean isAskedBy(HeadRequest.Query query) {
    return query.questions().size() == 1
        && List.of(ALL, LOCAL).contains(query.questions().getFirst().key());
  }

  /** The answer to one of those queries, for an asker on this Node. */
  public static Value of(String key, int node, Message.Launch launch, Inspection inspection) {
    return new Value.Array(
        DataType.PROC_INFO,
        inspection.ranks().stream()
            .filter(rank -> key.equals(ALL) || launch.placement().nodeOf(rank.rank()) == node)
            .map(rank -> row(launch, rank))
            .toList());
  }

  private static Value row(Message.Launch launch, Inspection.Rank rank) {
    int state =
        switch (rank.state()) {
          case PENDING -> LAUNCH_UNDERWAY;
          case UNKNOWN -> UNDEFINED;
          case HELD, STARTED, FINALIZED, STOPPED -> RUNNING;
          case JOINED -> CONNECTED;
          case ENDED -> TERMINATED;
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
