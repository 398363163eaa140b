package dev.convene.comm;

import dev.convene.ranklog.CommIdentity;
import dev.convene.ranklog.Member;
import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.CommDefinition;
import dev.convene.ranklog.log.CommDefinition.Origin;
import dev.convene.ranklog.log.LogWriter;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The log of a traced rank. It gives the calls MPI's names, and records each new communicator. */
final class TraceLog {
  /** A communicator in the log. Its members are the local group, followed by any remote group. */
  static final class TracedCommunicator {
    final int id;
    final List<Member> members;
    int collectives;

    private TracedCommunicator(int id, List<Member> members) {
      this.id = id;
      this.members = members;
    }
  }

  final LogWriter log;
  final CallerLines lines;
  final int init;
  final int finalize;

  private final int[] names = new int[ApiCall.values().length];
  private List<Member> world = List.of();
  private int lastId;

  private TraceLog(LogWriter log) {
    this.log = log;
    lines = new CallerLines(log);
    init = log.name("MPI_Init", CallCategory.LIFECYCLE);
    finalize = log.name("MPI_Finalize", CallCategory.LIFECYCLE);
    for (ApiCall call : ApiCall.values()) {
      names[call.code()] = log.name("MPI_" + mpiName(call), role(call));
    }
  }

  /**
   * Opens the log. Null without {@code --trace}, or if the log cannot be created; the trace's
   * report then says so.
   */
  static @Nullable TraceLog open() {
    String folder = System.getenv(LogWriter.FOLDER_VARIABLE);
    if (folder == null) {
      return null;
    }
    Map<String, String> variables = System.getenv();
    String program = System.getProperty("sun.java.command", "java").replaceAll("^\\S*/| .*", "");
    long base = System.nanoTime() - 1;
    try {
      var info =
          new LogWriter.RankInfo(
              variables.getOrDefault("CONVENE_JOB", ""),
              Integer.parseInt(variables.get("CONVENE_RANK")),
              Integer.parseInt(variables.get("CONVENE_SIZE")),
              variables.getOrDefault("PMIX_HOSTNAME", ""),
              program,
              "Java " + Runtime.version().feature());
      long limit = Long.parseLong(variables.get(LogWriter.LIMIT_VARIABLE));
      return new TraceLog(
          new LogWriter(
              Path.of(folder), limit, info, () -> System.nanoTime() - base, epochNanosAt(base)));
    } catch (IOException | IllegalArgumentException e) {
      return null;
    }
  }

  int nameOf(ApiCall call) {
    return names[call.code()];
  }

  /**
   * Records a new communicator. The first two are the world and self, which every log has.
   *
   * @param call the call that created it; null while the rank joins its job
   */
  synchronized TracedCommunicator define(
      CommIdentity identity,
      List<Member> local,
      List<Member> addressed,
      @Nullable TracedCommunicator parent,
      @Nullable ApiCall call) {
    boolean inter = identity.kind() == CommIdentity.Kind.INTER;
    TracedCommunicator traced =
        new TracedCommunicator(
            ++lastId, inter ? Stream.concat(local.stream(), addressed.stream()).toList() : local);
    if (traced.id == CommDefinition.WORLD) {
      world = local;
    } else if (traced.id != CommDefinition.SELF) {
      TracedCommunicator all = new TracedCommunicator(CommDefinition.WORLD, world);
      TracedCommunicator from = parent == null ? all : parent;
      Origin origin = inter ? originOfInter(call) : Origin.AS_INTRA;
      List<CommDefinition.MemberRange> ranges = new ArrayList<>(runs(false, local, from));
      if (inter) {
        ranges.addAll(runs(true, addressed, origin == Origin.AS_INTER ? from : all));
      }
      int name = call == null ? init : nameOf(call);
      log.define(new CommDefinition(traced.id, from.id, origin, log.ticks(), name, ranges));
    }
    return traced;
  }

  private static Origin originOfInter(@Nullable ApiCall call) {
    return switch (call) {
      case null -> Origin.BY_BEING_SPAWNED;
      case SPAWN -> Origin.BY_SPAWNING;
      case CONNECT -> Origin.BY_BRIDGE;
      default -> Origin.AS_INTER;
    };
  }

  private static List<CommDefinition.MemberRange> runs(
      boolean remote, List<Member> members, TracedCommunicator base) {
    Map<Member, Integer> indices = new HashMap<>();
    base.members.forEach(member -> indices.put(member, indices.size()));
    int[] found = members.stream().mapToInt(member -> indices.getOrDefault(member, -1)).toArray();
    return CommDefinition.MemberRange.of(remote, base.id, found);
  }

  /**
   * The wall-clock time at a given {@code nanoTime}. It keeps the fastest of several readings,
   * since the thread may be descheduled during one.
   */
  private static long epochNanosAt(long moment) {
    long time = 0;
    long narrowest = Long.MAX_VALUE;
    for (int i = 0; i < 8; i++) {
      long before = System.nanoTime();
      Instant now = Instant.now();
      long width = System.nanoTime() - before;
      if (width < narrowest) {
        narrowest = width;
        time = ChronoUnit.NANOS.between(Instant.EPOCH, now) - (before + width / 2 - moment);
      }
    }
    return time;
  }

  private static String mpiName(ApiCall call) {
    return switch (call) {
      case BARRIER -> "Barrier";
      case BROADCAST -> "Bcast";
      case REDUCE -> "Reduce";
      case ALL_REDUCE -> "Allreduce";
      case REDUCE_SCATTER -> "Reduce_scatter";
      case SCAN -> "Scan";
      case EXCLUSIVE_SCAN -> "Exscan";
      case GATHER -> "Gather";
      case GATHER_V -> "Gatherv";
      case ALL_GATHER -> "Allgather";
      case ALL_GATHER_V -> "Allgatherv";
      case SCATTER -> "Scatter";
      case SCATTER_V -> "Scatterv";
      case ALL_TO_ALL -> "Alltoall";
      case ALL_TO_ALL_V -> "Alltoallv";
      case EXCHANGE, NEIGHBOR_EXCHANGE -> "Neighbor_alltoallw";
      case BARRIER_ASYNC,
          BROADCAST_ASYNC,
          REDUCE_ASYNC,
          ALL_REDUCE_ASYNC,
          REDUCE_SCATTER_ASYNC,
          SCAN_ASYNC,
          EXCLUSIVE_SCAN_ASYNC,
          GATHER_ASYNC,
          GATHER_V_ASYNC,
          ALL_GATHER_ASYNC,
          ALL_GATHER_V_ASYNC,
          SCATTER_ASYNC,
          SCATTER_V_ASYNC,
          ALL_TO_ALL_ASYNC,
          ALL_TO_ALL_V_ASYNC,
          EXCHANGE_ASYNC,
          NEIGHBOR_EXCHANGE_ASYNC ->
          "I" + mpiName(call.blocking()).toLowerCase(Locale.ROOT);
      case CARTESIAN -> "Cart_create";
      case SUB_GRID -> "Cart_sub";
      case SPLIT -> "Comm_split";
      case SPLIT_BY_HOST -> "Comm_split_type";
      case CONNECT -> "Intercomm_create";
      case SPAWN -> "Comm_spawn";
      case MERGE -> "Intercomm_merge";
      case CENSUS -> "Comm_census";
      case SEND -> "Send";
      case RECEIVE -> "Recv";
      case SEND_RECEIVE -> "Sendrecv";
      case SEND_ASYNC -> "Isend";
      case RECEIVE_ASYNC -> "Irecv";
      case PROBE -> "Probe";
      case TRY_PROBE -> "Iprobe";
      case SEND_SYNCHRONOUS -> "Ssend";
      case SEND_SYNCHRONOUS_ASYNC -> "Issend";
      case SEND_PERSISTENT -> "Send_init";
      case SEND_SYNCHRONOUS_PERSISTENT -> "Ssend_init";
      case RECEIVE_PERSISTENT -> "Recv_init";
      case START -> "Start";
      case START_ALL -> "Startall";
      case MATCHED_PROBE -> "Mprobe";
      case TRY_MATCHED_PROBE -> "Improbe";
      case RECEIVE_MATCHED -> "Mrecv";
      case RECEIVE_MATCHED_ASYNC -> "Imrecv";
      case AWAIT -> "Wait";
      case AWAIT_ALL -> "Waitall";
      case AWAIT_ANY -> "Waitany";
      case IS_DONE -> "Test";
      case CANCEL -> "Cancel";
      case DUPLICATE -> "Comm_dup";
      case CREATE -> "Comm_create_group";
      case NAME -> "Comm_set_name";
      case CLOSE -> "Comm_free";
    };
  }

  private static CallCategory role(ApiCall call) {
    return switch (call) {
      case SEND,
          RECEIVE,
          SEND_RECEIVE,
          SEND_ASYNC,
          RECEIVE_ASYNC,
          PROBE,
          TRY_PROBE,
          SEND_SYNCHRONOUS,
          SEND_SYNCHRONOUS_ASYNC,
          SEND_PERSISTENT,
          SEND_SYNCHRONOUS_PERSISTENT,
          RECEIVE_PERSISTENT,
          START,
          START_ALL,
          MATCHED_PROBE,
          TRY_MATCHED_PROBE,
          RECEIVE_MATCHED,
          RECEIVE_MATCHED_ASYNC ->
          CallCategory.POINT_TO_POINT;
      case CARTESIAN, SUB_GRID -> CallCategory.COMMUNICATOR;
      case AWAIT, AWAIT_ALL, AWAIT_ANY, IS_DONE, CANCEL -> CallCategory.WAIT;
      default ->
          mpiName(call).contains("omm_") ? CallCategory.COMMUNICATOR : CallCategory.COLLECTIVE;
    };
  }
}
