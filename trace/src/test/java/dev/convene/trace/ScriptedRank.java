package dev.convene.trace;

import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.CommDefinition;
import dev.convene.ranklog.log.LogWriter;
import dev.convene.ranklog.log.RecordKind;
import dev.convene.ranklog.log.ThreadWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;

/** Writes a rank's log from a script, whose times are milliseconds on that rank's own clock. */
final class ScriptedRank {
  static final long MILLISECOND = 1_000_000;

  final LogWriter log;
  final ThreadWriter writer;
  private long now;
  private int comm = CommDefinition.WORLD;

  ScriptedRank(TraceFolder folder, String job, int rank, int size, String host, long limit)
      throws IOException {
    var info = new LogWriter.RankInfo(job, rank, size, host, "app", "");
    log = new LogWriter(Files.createDirectories(folder.logs()), limit, info, () -> now + 1, 0);
    writer = log.threadWriter();
  }

  ScriptedRank(TraceFolder folder, int rank, int size, String host) throws IOException {
    this(folder, "job", rank, size, host, 1 << 30);
  }

  ScriptedRank at(long time) {
    return atNanosecond(time * MILLISECOND);
  }

  ScriptedRank atNanosecond(long time) {
    now = time;
    return this;
  }

  ScriptedRank send(long start, long end, int to) {
    return call("MPI_Send", RecordKind.SEND, start, end, to, 0);
  }

  ScriptedRank receive(long start, long end, int from) {
    return call("MPI_Recv", RecordKind.RECEIVE, start, end, from, 0);
  }

  ScriptedRank barrier(long start, long end, int number) {
    return call("MPI_Barrier", RecordKind.COLLECTIVE, start, end, -1, number);
  }

  ScriptedRank call(String name, RecordKind kind, long start, long end, int peer, int tag) {
    at(start)
        .writer
        .enter(
            log.name(
                name,
                kind == RecordKind.COLLECTIVE
                    ? CallCategory.COLLECTIVE
                    : CallCategory.POINT_TO_POINT));
    writer.describe(kind, comm, peer, tag);
    writer.setBytes(kind == RecordKind.POLL ? 0 : 8);
    at(end).writer.leave();
    return this;
  }

  /** Polls without success from {@code start} to {@code end}, for one microsecond in every four. */
  ScriptedRank poll(long start, long end, int from) {
    int name = log.name("MPI_Test", CallCategory.WAIT);
    for (at(start); now < end * MILLISECOND; now += 3000) {
      writer.enter(name);
      writer.describe(RecordKind.POLL, comm, from, 0);
      now += 1000;
      writer.leave();
    }
    return this;
  }

  /** Begins a receive that never ends. */
  void hang(long start, int from) {
    at(start).writer.enter(log.name("MPI_Recv", CallCategory.POINT_TO_POINT));
    writer.describe(RecordKind.CALL, comm, from, 0);
  }

  /** Creates an inter-communicator with one unknown process, and makes the next calls on it. */
  ScriptedRank connect(long time, int id, CommDefinition.Origin origin) {
    List<CommDefinition.MemberRange> ranges =
        List.of(
            new CommDefinition.MemberRange(false, CommDefinition.SELF, 0, 0, 1),
            new CommDefinition.MemberRange(true, 0, -1, 0, 1));
    log.define(
        new CommDefinition(id, CommDefinition.SELF, origin, at(time).log.ticks(), 0, ranges));
    comm = id;
    return this;
  }

  void end(long time) {
    at(time).log.finalized();
  }
}
