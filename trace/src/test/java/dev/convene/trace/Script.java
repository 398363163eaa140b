package dev.convene.trace;

import dev.convene.ranklog.log.Definition;
import dev.convene.ranklog.log.Kind;
import dev.convene.ranklog.log.LogWriter;
import dev.convene.ranklog.log.Pen;
import dev.convene.ranklog.log.Role;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;

/** Writes a rank's log from a script, whose times are milliseconds on that rank's own clock. */
final class Script {
  static final long MILLISECOND = 1_000_000;

  final LogWriter log;
  final Pen pen;
  private long now;
  private int comm = Definition.WORLD;

  Script(TraceFolder folder, String job, int rank, int size, String host, long limit)
      throws IOException {
    var owner = new LogWriter.Owner(job, rank, size, host, "app", "");
    log = new LogWriter(Files.createDirectories(folder.logs()), limit, owner, () -> now + 1, 0);
    pen = log.pen();
  }

  Script(TraceFolder folder, int rank, int size, String host) throws IOException {
    this(folder, "job", rank, size, host, 1 << 30);
  }

  Script at(long time) {
    now = time * MILLISECOND;
    return this;
  }

  Script send(long start, long end, int to) {
    return call("MPI_Send", Kind.SEND, start, end, to, 0);
  }

  Script receive(long start, long end, int from) {
    return call("MPI_Recv", Kind.RECEIVE, start, end, from, 0);
  }

  Script barrier(long start, long end, int number) {
    return call("MPI_Barrier", Kind.COLLECTIVE, start, end, -1, number);
  }

  Script call(String name, Kind kind, long start, long end, int peer, int tag) {
    at(start)
        .pen
        .enter(log.name(name, kind == Kind.COLLECTIVE ? Role.COLLECTIVE : Role.POINT_TO_POINT));
    pen.about(kind, comm, peer, tag);
    pen.moved(kind == Kind.POLL ? 0 : 8);
    at(end).pen.leave();
    return this;
  }

  /** Tests in vain for so many milliseconds: one microsecond of every four. */
  Script poll(long start, long end, int from) {
    int name = log.name("MPI_Test", Role.WAIT);
    for (at(start); now < end * MILLISECOND; now += 3000) {
      pen.enter(name);
      pen.about(Kind.POLL, comm, from, 0);
      now += 1000;
      pen.leave();
    }
    return this;
  }

  /** Begins a receive that never ends. */
  void hang(long start, int from) {
    at(start).pen.enter(log.name("MPI_Recv", Role.POINT_TO_POINT));
    pen.about(Kind.CALL, comm, from, 0);
  }

  /** Joins this rank alone to one stranger, and makes its next calls there. */
  Script meet(long time, int id, Definition.Origin origin) {
    List<Definition.Run> runs =
        List.of(
            new Definition.Run(false, Definition.SELF, 0, 0, 1),
            new Definition.Run(true, 0, -1, 0, 1));
    log.define(new Definition(id, Definition.SELF, origin, at(time).log.ticks(), 0, runs));
    comm = id;
    return this;
  }

  void end(long time) {
    at(time).log.finalized();
  }
}
