package dev.convene.interop.trace;

import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.CommDefinition;
import dev.convene.ranklog.log.LogWriter;
import dev.convene.ranklog.log.RecordKind;
import dev.convene.ranklog.log.ThreadWriter;
import dev.convene.trace.TraceFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;

/** Writes the logs of a job from a script, whose times are milliseconds, and then its report. */
final class ScriptedJob {
  private final TraceFolder folder;
  private final int size;
  private long now;

  ScriptedJob(Path folder, int size) throws IOException {
    this.folder = new TraceFolder(folder);
    this.size = size;
    Files.createDirectories(this.folder.logs());
    this.folder.writeManifest("./solver --steps 10", false, "");
  }

  /** The first thread of a rank whose log begins at 0. */
  Calls rank(int rank) throws IOException {
    return rank(rank, "node", 1 << 30);
  }

  Calls rank(int rank, String host, long logLimit) throws IOException {
    now = 0;
    var info = new LogWriter.RankInfo("job", rank, size, host, "solver", "");
    return new Calls(new LogWriter(folder.logs(), logLimit, info, () -> now + 1, 0));
  }

  Path report() throws IOException {
    return report(Duration.ZERO, Duration.ofDays(1));
  }

  Path report(Duration from, Duration to) throws IOException {
    folder.analyze(from, to);
    return folder.path();
  }

  /** The calls of one thread. */
  final class Calls {
    private final LogWriter log;
    private final ThreadWriter writer;
    private int collectives;

    private Calls(LogWriter log) {
      this.log = log;
      writer = log.threadWriter();
    }

    Calls newThread() {
      return new Calls(log);
    }

    Calls init(double end) {
      return enter("MPI_Init", CallCategory.LIFECYCLE, 0).leave(end);
    }

    Calls send(double start, double end, int to) {
      return enter("MPI_Send", CallCategory.POINT_TO_POINT, start)
          .as(RecordKind.SEND, to, 8)
          .leave(end);
    }

    Calls receive(double start, double end, int from) {
      return enter("MPI_Recv", CallCategory.POINT_TO_POINT, start)
          .as(RecordKind.RECEIVE, from, 8)
          .leave(end);
    }

    Calls barrier(double start, double end) {
      return enter("MPI_Barrier", CallCategory.COLLECTIVE, start).collective().leave(end);
    }

    /** Enters MPI_Finalize, and does not return from it. */
    Calls enterFinalize(double start) {
      return enter("MPI_Finalize", CallCategory.LIFECYCLE, start).collective();
    }

    void finish(double start, double end) {
      enterFinalize(start).leave(end);
      log.finalized();
    }

    Calls region(String name, double start, double end, Runnable inside) {
      at(start);
      Runnable close = writer.beginRegion(log.name(name, CallCategory.REGION));
      inside.run();
      at(end);
      close.run();
      return this;
    }

    Calls enter(String name, CallCategory category, double start) {
      at(start);
      writer.enter(log.name(name, category));
      return this;
    }

    /** Says what the call that was entered does. */
    Calls as(RecordKind kind, int peer, long bytes) {
      writer.describe(kind, CommDefinition.WORLD, peer, 0);
      writer.setBytes(bytes);
      return this;
    }

    /** Adds a receive that the call completed. */
    Calls received(int from, long bytes) {
      int name = log.name("MPI_Irecv", CallCategory.POINT_TO_POINT);
      writer.addPart(name, RecordKind.RECEIVE, CommDefinition.WORLD, from, 0, bytes);
      return this;
    }

    Calls leave(double end) {
      at(end);
      writer.leave();
      return this;
    }

    private Calls collective() {
      writer.describe(RecordKind.COLLECTIVE, CommDefinition.WORLD, -1, collectives++);
      return this;
    }

    private void at(double time) {
      now = Math.round(time * 1e6);
    }
  }

  /**
   * A ring in which each rank sends to the next and then receives, in ten steps of 100 ms that end
   * with a barrier. The slow rank computes for 90 ms of each, and the others for 40 to 59.
   */
  static Path ring(Path folder, int size, int slowRank, int ranksPerHost) throws IOException {
    ScriptedJob job = new ScriptedJob(folder, size);
    for (int rank = 0; rank < size; rank++) {
      int before = (rank + size - 1) % size;
      int sent = rank == slowRank ? 90 : 40 + rank * 7 % 20;
      int received = 1 + Math.max(sent, before == slowRank ? 90 : 40 + before * 7 % 20);
      Calls calls = job.rank(rank, "node" + (8 + rank / ranksPerHost), 1 << 30).init(100);
      for (int step = 100; step <= 1000; step += 100) {
        calls
            .send(step + sent, step + sent + 0.5, (rank + 1) % size)
            .receive(step + sent + 0.5, step + received, before)
            .barrier(step + received, step + 100);
      }
      calls.finish(1100, 1110);
    }
    return job.report();
  }
}
