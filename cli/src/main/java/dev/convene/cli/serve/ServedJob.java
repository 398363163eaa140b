package dev.convene.cli.serve;

import static dev.convene.runtime.job.Streams.Unfinished.HOLD;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.launch.ParsedJob;
import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.ForwardingObserver;
import dev.convene.runtime.client.console.LineTag;
import dev.convene.runtime.client.console.OutputStyle.Verbosity;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.text.Newlines;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;

/**
 * One job of the client. It turns the pool's calls into messages.
 *
 * <p>Marked data is taken out of stdout first. The rest goes through a {@link Console}, so that
 * tags, files and {@code --show-ranks} work as for any job, and none of them touches the data.
 */
final class ServedJob {
  private static final JobResult PASSED = new JobResult(Optional.empty(), List.of(), false);

  final JobInput input;

  private final long id;
  private final Optional<String> marker;
  private final JobSpec spec;
  private final Verbosity verbosity;
  private final Responses responses;
  private final Console console;
  private final JobObserver output;
  private final CompletableFuture<Job> handle = new CompletableFuture<>();

  // Guarded by this.
  private final Map<Integer, MarkedData> markedData = new HashMap<>();
  private final Set<Origin> inMidLine = new HashSet<>();

  private record Origin(int job, int rank, StreamName stream) {}

  ServedJob(
      Request.Submit request, ParsedJob parsed, Responses responses, StandardStreams streams) {
    this.responses = responses;
    id = request.id();
    marker = request.marker();
    verbosity = parsed.style().verbosity();
    input = new JobInput(offset -> responses.inputWanted(request.id(), offset));
    console =
        new Console(
            streams,
            parsed.style(),
            parsed.spec().patience(),
            Optional.empty(),
            cause -> {
              Threads.unawaited(handle.thenAccept(job -> job.cancel(cause, Signal.TERM)));
            });
    output = console.observer();
    Streams asked = console.streams(parsed.spec());
    // A terminal on the stdout of this process does not make one of the ranks' stdout.
    boolean pty = parsed.spec().streams().pty();
    spec = parsed.spec().streams(new Streams(request.stdin(), pty, asked.merged(), HOLD, HOLD));
  }

  /**
   * Submits the job. The result comes when its files are closed and its output is queued.
   *
   * @param names gives the id that users see for a job's number in the pool
   */
  CompletableFuture<JobResult> start(PoolBackend pool, IntFunction<String> names) {
    console.showTo(this::show);
    handle.complete(pool.submit(spec, new SubmittedObserver(names)));
    return handle.join().result().thenCompose(this::finish);
  }

  void cancel(Failure cause, Signal signal) {
    console.stopWaiting();
    Threads.unawaited(handle.thenAccept(job -> job.cancel(cause, signal)));
  }

  void signal(Signal signal) {
    Threads.unawaited(handle.thenAccept(job -> job.signal(signal)));
  }

  private CompletableFuture<JobResult> finish(JobResult result) {
    endAttempt();
    if (result.failure().orElse(null) instanceof Failure.Cancelled
        || result.failure().orElse(null) instanceof Failure.TimedOut) {
      console.stopWaiting();
    }
    // The Console would report a failure on stderr, so it is told of none.
    return console
        .finish(PASSED, text -> text)
        .thenApply(files -> result.failure().isPresent() ? result : files);
  }

  private synchronized void endAttempt() {
    input.attemptEnded();
    markedData.forEach(
        (rank, data) -> {
          if (data.rest().length > 0) {
            output.output(new Output(rank, StreamName.STDOUT, data.rest()), () -> {});
          }
        });
    markedData.clear();
    inMidLine.clear();
  }

  private synchronized void separate(Output piece, Runnable consumed) {
    MarkedData.Parts parts =
        markedData
            .computeIfAbsent(piece.rank(), _ -> new MarkedData(marker.orElseThrow()))
            .split(piece.bytes());
    AtomicBoolean oneDone = new AtomicBoolean();
    Runnable done =
        () -> {
          if (oneDone.getAndSet(true)) {
            consumed.run();
          }
        };
    if (parts.output().length == 0) {
      done.run();
    } else {
      output.output(new Output(piece.rank(), piece.stream(), parts.output()), done);
    }
    if (parts.data().length == 0) {
      done.run();
    } else {
      responses.data(id, piece.rank(), parts.data(), done);
    }
  }

  private void show(LineTag tag, Output piece, Runnable consumed) {
    responses.output(id, tag.job(), tag.tag().isEmpty() ? piece : tagged(tag, piece), consumed);
  }

  private synchronized Output tagged(LineTag tag, Output piece) {
    Origin origin = new Origin(tag.job(), piece.rank(), piece.stream());
    byte[] prefix = RawText.encode(tag.tag());
    byte[] bytes = piece.bytes();
    ByteWriter out = new ByteWriter();
    for (int from = 0, to; from < bytes.length; from = to) {
      to = Newlines.lineEnd(bytes, from);
      if (from > 0 || !inMidLine.remove(origin)) {
        out.bytes(prefix);
      }
      out.bytes(bytes, from, to);
      if (bytes[to - 1] != '\n') {
        inMidLine.add(origin);
      }
    }
    return new Output(piece.rank(), piece.stream(), out.toArray());
  }

  /** Sends Convene's own words about a job to the client, and the rest to the Console. */
  private class NoticeObserver implements ForwardingObserver {
    private final JobObserver next;
    private final String heading;

    NoticeObserver(JobObserver next, String heading) {
      this.next = next;
      this.heading = heading;
    }

    @Override
    public JobObserver next() {
      return next;
    }

    @Override
    public JobObserver spawned(int job) {
      return new NoticeObserver(next.spawned(job), "in spawned job " + job + ": ");
    }

    @Override
    public void notice(String text) {
      if (verbosity != Verbosity.QUIET) {
        answer(text);
      }
    }

    @Override
    public void detail(String text) {
      if (verbosity == Verbosity.VERBOSE) {
        answer(text);
      }
    }

    @Override
    public void answer(String text) {
      responses.notice(id, heading + text);
    }

    @Override
    public void progress(String text) {}
  }

  /** The observer of the submitted job itself. */
  private final class SubmittedObserver extends NoticeObserver {
    private final IntFunction<String> names;
    private int number;
    private boolean waiting = true;

    SubmittedObserver(IntFunction<String> names) {
      super(output, "");
      this.names = names;
    }

    @Override
    public void accepted(int job) {
      number = job;
    }

    @Override
    public void placed(Placement placement) {
      waiting = false;
      responses.started(id, names.apply(number), placement);
      output.placed(placement);
    }

    /** Drops the notices about waiting for slots, which is normal among many jobs. */
    @Override
    public void notice(String text) {
      if (!waiting) {
        super.notice(text);
      }
    }

    @Override
    public void input(Intake intake) {
      input.attemptStarted(intake);
    }

    @Override
    public void output(Output piece, Runnable consumed) {
      if (marker.isPresent() && piece.stream() == StreamName.STDOUT) {
        separate(piece, consumed);
      } else {
        output.output(piece, consumed);
      }
    }

    @Override
    public void restarting(JobResult failed, Runnable proceed) {
      endAttempt();
      responses.restart(id, failed);
      proceed.run();
    }
  }
}
