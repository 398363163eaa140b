package dev.convene.runtime.client.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.os.Signals;
import dev.convene.runtime.os.Threads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.StringReader;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;

/**
 * The task of a job step that passes a {@link RelayClient}'s requests to the pools of a Slurm job
 * on this host. It serves stdin and stdout in lines, until stdin ends:
 *
 * <pre>
 * out   MARK VERSION DIRECTORY...   once, with the names of the pools' run directories
 * in    POOL REQUEST                a {@link ControlRequest} that has one response
 * out   MARK RESPONSE               its {@link ControlResponse}, in any order
 * </pre>
 *
 * <p>The mark tells these lines from what a task prolog prints. Every error is a response, because
 * Slurm would record a failed step against the user's job.
 */
public final class RelayServer {
  /** The first argument of such a process. The second is the job's SLURM_JOB_ID. */
  public static final String FLAG = "--serve-relay";

  /** The number is the version of the lines' form. */
  static final String MARK = "convene-relay-1 ";

  private RelayServer() {}

  public static int serve(String slurmJob) throws JobException {
    // Slurm sends a job's signals to all of its steps. These two are meant for the ranks.
    Signals.ignore(Signal.USR1);
    Signals.ignore(Signal.USR2);
    Map<String, RemotePool> pools = RunningPools.ofSlurmJob(slurmJob);
    StringJoiner greeting = new StringJoiner(" ", "", "\n").add(ControlConnection.VERSION);
    pools.forEach((name, pool) -> greeting.add(pool.kind().prefix + name));
    print(greeting.toString());
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    try {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        String[] words = line.split(" ", 2);
        RemotePool pool = pools.get(words[0]);
        Optional<ControlRequest> request = decode(ControlRequest.class, words[words.length - 1]);
        if (pool == null || request.isEmpty()) {
          throw new JobException(FLAG + " is for Convene's own use");
        }
        // A pool that does not answer must not hold up the others.
        Threads.PROCESS.start("relay", () -> answer(pool, request.get()));
      }
    } catch (IOException e) {
      throw new JobException("cannot read stdin: " + requireNonNull(e.getMessage()));
    }
    return 0;
  }

  static <T> Optional<T> decode(Class<T> type, String text) {
    return RecordCodec.readLine(type, new BufferedReader(new StringReader(text)));
  }

  private static void answer(RemotePool pool, ControlRequest request) {
    ControlResponse response;
    try {
      response = PoolBackend.await(pool.ask(request, ControlResponse.class));
    } catch (JobException e) {
      response = new ControlResponse.Ended(request.tag(), JobResult.of(e.failure()));
    }
    try {
      print(RecordCodec.toLine(ControlResponse.class, response));
    } catch (JobException expected) {
      // The client is gone, so stdin ends too.
    }
  }

  private static synchronized void print(String line) throws JobException {
    StandardStreams.print(MARK + line);
  }
}
