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

  Script call(String name, Kind kind, long start, long end, int peer, int tag) {
    at(start).pen.enter(log.name(name, Role.POINT_TO_POINT));
    pen.about(kind, comm, peer, tag);
    pen.moved(8);
    at(end).pen.leave();
    return this;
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
