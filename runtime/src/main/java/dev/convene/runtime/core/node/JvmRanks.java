package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.options.JvmSettings;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a Node does for one job's JVM programs. It gives each a place for its compiled source, reads
 * the compiler's errors there, and tells where a rank waits for a debugger.
 */
final class JvmRanks {
  private static final Duration LISTEN_POLL = Duration.ofMillis(50);
  private static final int MAX_ERROR_BYTES = 64 << 10;

  private final Message.Launch launch;
  private final Platform platform;
  private final String directory;

  /** By rank. A worker fills it before any rank starts. */
  private final Map<Integer, Debuggee> debuggees = new HashMap<>();

  private record Debuggee(Processes.Program program, int port) {}

  JvmRanks(Message.Launch launch, Platform platform, String directory) {
    this.launch = launch;
    this.platform = platform;
    this.directory = directory;
  }

  /**
   * Prepares a JVM program, and that of each of its ranks which waits for a debugger. It blocks.
   */
  Processes.Program prepare(int app, Processes.ProgramSpec given, int[] localRanks)
      throws JobException {
    JvmSettings settings = JvmSettings.of(launch.spec());
    int firstRank = launch.placement().firstRankOf(app);
    var program =
        given.on(
            new Processes.JvmSpec(settings.java(), settings.options(), compiled(app), firstRank));
    for (int rank : localRanks) {
      Integer port = settings.debugPorts().get(rank);
      if (port != null && appOf(rank) == app && launch.parent().isEmpty()) {
        prepareDebuggee(rank, port, program);
      }
    }
    return platform.processes().prepare(program);
  }

  private void prepareDebuggee(int rank, int asked, Processes.ProgramSpec shared)
      throws JobException {
    Processes processes = platform.processes();
    if (asked != 0 && processes.isListening(asked)) {
      throw new JobException(
          "rank " + rank + " cannot wait for a debugger on port " + asked + ", which is in use");
    }
    int port = asked == 0 ? processes.freePort() : asked;
    String agent =
        "-agentlib:jdwp=transport=dt_socket,server=y,suspend=y,quiet=y,address=127.0.0.1:" + port;
    Processes.ProgramSpec own = shared.on(shared.jvm().orElseThrow().with(agent));
    debuggees.put(rank, new Debuggee(processes.prepare(own), port));
  }

  /** The program of a rank that waits for a debugger. */
  Processes.@Nullable Program programOf(int rank) {
    Debuggee debuggee = debuggees.get(rank);
    return debuggee == null ? null : debuggee.program;
  }

  /** Tells where such a rank waits, once it does. A debugger that came earlier would be refused. */
  void announce(RankProcess rank, boolean onCallersHost, JobReports reports) {
    if (!rank.running || !debuggees.containsKey(rank.number())) {
      return;
    }
    int port = requireNonNull(debuggees.get(rank.number())).port;
    var _ =
        platform
            .workers()
            .run(
                () -> platform.processes().isListening(port),
                listening -> {
                  if (listening) {
                    reports.notice(
                        NoticeLevel.REQUESTED, whereItWaits(rank.number(), port, onCallersHost));
                  } else {
                    var _ =
                        platform
                            .clock()
                            .after(LISTEN_POLL, () -> announce(rank, onCallersHost, reports));
                  }
                },
                _ -> {});
  }

  boolean runsSource(int rank) {
    return launch.spec().apps().get(appOf(rank)).command().getFirst().endsWith(".java");
  }

  /** Why a rank's source file could not be run; empty if it could. It runs on a worker. */
  List<String> sourceErrors(int rank) {
    String path = compiled(appOf(rank)) + Processes.JvmSpec.ERRORS;
    byte[] text = platform.storage().read(path, 0, MAX_ERROR_BYTES);
    String more = text.length == MAX_ERROR_BYTES ? "\nleft out the compiler's other messages" : "";
    return (RawText.decode(text) + more).lines().toList();
  }

  private String whereItWaits(int rank, int port, boolean onCallersHost) {
    String host = launch.placement().hostNameOf(rank);
    String address = "127.0.0.1:" + port;
    String forward = onCallersHost ? "" : "ssh -N -L " + port + ":" + address + " " + host + " & ";
    return "rank %d on %s waits for a debugger on port %d of its loopback: %sjdb -attach %s"
        .formatted(rank, host, port, forward, address);
  }

  private int appOf(int rank) {
    return launch.placement().appOf(rank);
  }

  private String compiled(int app) {
    return directory + "/compiled-" + app;
  }
}
