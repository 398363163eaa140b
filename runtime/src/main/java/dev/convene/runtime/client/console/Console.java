package dev.convene.runtime.client.console;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.core.inspect.CrashRecord;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.text.Newlines;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Writes the output of one job, and of the jobs that it spawns, to the terminal and to files.
 *
 * <p>The caller uses it in this order:
 *
 * <ol>
 *   <li>{@link #streams} says how the ranks' streams must be set up for this style.
 *   <li>The job is submitted with {@link #observer}. When its ranks are placed, their files are
 *       created.
 *   <li>Each piece of output is tagged, written to its rank's file if it has one, and shown, as
 *       plain lines or in the XML or JSON document. Only then is it reported as consumed, which
 *       returns its credit to the pool.
 *   <li>{@link #finish} ends the document, closes the files, and says why the job failed.
 * </ol>
 *
 * <p>Invariants: no method blocks, because {@link OutputWriter} threads do all writes. Each piece
 * is reported as consumed exactly once, even if its write fails. The job's output window therefore
 * bounds the memory, and a slow reader slows the ranks. No line holds the text of two ranks.
 *
 * <p>A file that stalls is reported. It is waited for until the job is cancelled or out of time, or
 * for the grace period after a failed job's end. Then the rest of the files' output is dropped.
 * Stdout and stderr are waited for until the job is cancelled or out of time.
 *
 * <p>Caveats: only the first write failure is reported, and the caller must cancel the job for it.
 * Stdout, stderr and the files have separate threads, so there is no order between them, unless
 * stdout and stderr are the same file. Convene's own messages are not under the window.
 */
public final class Console {
  /** How long the end of a document may wait for a reader that has been given up on. */
  private static final long ABANDONED_WRITE_MILLIS = 300;

  /** How long each of the last writes may take once the job is cancelled or out of time. */
  private static final long LAST_WRITE_MILLIS = 1000;

  private final StandardStreams standardStreams;
  private final Patience patience;
  private final OutputStyle style;
  private final long startSeconds = System.currentTimeMillis() / 1000;
  private final Consumer<Failure> onWriteFailure;
  private final OutputWriter.Completion reportFailure;
  private final OutputFiles outputFiles;
  private final OutputFile stdout;
  private final OutputFile stderr;

  private final OutputFile documentFile;
  private final ShownRanks shownRanks;
  private final CompletableFuture<Boolean> impatient = new CompletableFuture<>();
  private volatile @Nullable Failure writeFailure;
  private volatile @Nullable Receiver receiver;
  private volatile boolean stdoutIsBuffered;
  private volatile long placedAt = System.nanoTime();

  /** The bytes of output that have been given to files, less those that were written. */
  private final AtomicLong unwritten = new AtomicLong();

  /**
   * @param outputName if present, stdout and stderr are the files of this name with {@code .out}
   *     and {@code .err}
   * @param onFirstFailure is told, on any thread, when something can no longer be written
   */
  public Console(
      StandardStreams standardStreams,
      OutputStyle style,
      Patience patience,
      Optional<String> outputName,
      Consumer<Failure> onFirstFailure) {
    this(standardStreams, style, patience, outputName, true, onFirstFailure);
  }

  /** Unless it {@code keepsEmpty} files, each is made only when it gets its first byte. */
  public Console(
      StandardStreams standardStreams,
      OutputStyle style,
      Patience patience,
      Optional<String> outputName,
      boolean keepsEmpty,
      Consumer<Failure> onFirstFailure) {
    this.standardStreams = standardStreams;
    this.style = style;
    shownRanks = new ShownRanks(standardStreams);
    this.patience = patience;
    onWriteFailure =
        failure -> {
          if (writeFailure == null) {
            writeFailure = failure;
            onFirstFailure.accept(failure);
          }
        };
    reportFailure = new OutputWriter.Completion(onWriteFailure, () -> {});
    outputFiles = new OutputFiles(standardStreams.fileMode, keepsEmpty, reportFailure);
    Consumer<String> stalls =
        style.verbosity() == OutputStyle.Verbosity.QUIET ? text -> {} : standardStreams::notice;
    outputFiles.writer.watch("", patience.stallAfter(), stalls);
    standardStreams.watchStdout(patience.stallAfter(), stalls);
    stdout =
        outputName.isPresent()
            ? outputFiles.file(outputName.get() + ".out")
            : standardStreams.stdout;
    stderr =
        outputName.isPresent()
            ? outputFiles.file(outputName.get() + ".err")
            : standardStreams.stderr;
    documentFile =
        style.document().flatMap(OutputStyle.Document::file).map(outputFiles::file).orElse(stdout);
    writeDocument(OutputFormat::begin, reportFailure);
  }

  /**
   * The job's streams, with the terminal and the handling of unfinished lines that suit this style.
   */
  public Streams streams(JobSpec spec) {
    Streams asked = spec.streams();
    boolean singleRank = spec.apps().size() == 1 && spec.apps().getFirst().ranks().orElse(0) == 1;
    boolean pty = asked.pty() || goesToTerminal(StreamName.STDOUT);
    stdoutIsBuffered = !pty;
    shownRanks.choose(spec);
    return new Streams(
        asked.stdin(),
        pty,
        asked.merged(),
        unfinished(StreamName.STDOUT, singleRank),
        unfinished(StreamName.STDERR, singleRank));
  }

  /** The observer of the job that is submitted. */
  public JobObserver observer() {
    return new JobOutput(0);
  }

  /** After {@link #finish}: false if this file of the job's was left out for being empty. */
  public boolean keeps(String path) {
    return outputFiles.keeps(path);
  }

  /** Takes the output that a Console would show. It must not block. */
  public interface Receiver {
    void show(LineTag tag, Output output, Runnable consumed);
  }

  /** From now on, output goes to {@code other} in place of stdout and stderr. Files keep theirs. */
  public void showTo(Receiver other) {
    receiver = other;
  }

  /** From now on, files and streams that stall are given up. Any thread may call it. */
  public void stopWaiting() {
    outputFiles.writer.stopWaiting(Duration.ZERO);
    impatient.complete(true);
  }

  /**
   * Ends the document, says why the job failed if it did, and closes the files. The result is the
   * job's own, unless the job passed and a write failed.
   *
   * @param heading adds context to the failure's message, such as a batch's line number
   */
  public CompletableFuture<JobResult> finish(JobResult outcome, UnaryOperator<String> heading) {
    Failure failure = outcome.failure().orElse(null);
    if (outcome.outputAbandoned()
        || failure instanceof Failure.Cancelled
        || failure instanceof Failure.TimedOut) {
      stopWaiting();
    } else if (failure != null) {
      outputFiles.writer.stopWaiting(patience.grace());
    }
    patience.timeout().map(this::timeLeft).ifPresent(this::stopWaitingAfter);
    var ended = whenWritten(done -> writeDocument((format, out) -> format.end(outcome, out), done));
    return bounded(ended, outcome.outputAbandoned() ? ABANDONED_WRITE_MILLIS : LAST_WRITE_MILLIS)
        .thenCompose(whole -> whenWritten(outputFiles::close).thenApply(closed -> whole))
        .thenCompose(whole -> report(outcome, whole, heading))
        .whenComplete(
            (_, _) -> {
              outputFiles.writer.retire();
              // This cancels the timer of the time limit.
              impatient.complete(true);
            });
  }

  private void stopWaitingAfter(Duration delay) {
    outputFiles.writer.stopWaiting(delay);
    impatient.completeOnTimeout(
        true, TimeUnit.MILLISECONDS.convert(delay) + 1, TimeUnit.MILLISECONDS);
  }

  /** Makes a write complete with false if it takes so long after the waiting has been stopped. */
  private CompletableFuture<Boolean> bounded(CompletableFuture<Boolean> write, long millis) {
    Threads.unawaited(
        impatient.thenRun(() -> write.completeOnTimeout(false, millis, TimeUnit.MILLISECONDS)));
    return write;
  }

  private Duration timeLeft(Duration limit) {
    return limit.minusNanos(System.nanoTime() - placedAt);
  }

  private CompletableFuture<JobResult> report(
      JobResult outcome, boolean documentEnded, UnaryOperator<String> heading) {
    Optional<String> stalled = outputFiles.writer.abandonedAt();
    Failure late = stalled.isPresent() ? failureOf(stalled.get()) : writeFailure;
    if (late == null && !documentEnded && documentFile.equals(standardStreams.stdout)) {
      late = failureOf("stdout");
    }
    JobResult result = late != null && outcome.failure().isEmpty() ? JobResult.of(late) : outcome;
    List<String> lines = failureSummary(result, heading);
    if (stalled.isPresent()) {
      String dropped =
          unwritten.get() == 0
              ? ""
              : ", and dropped " + unwritten.get() + " bytes of output for the job's files";
      lines.add("stopped waiting for " + stalled.get() + ", which does not answer" + dropped);
      if (!stderr.equals(standardStreams.stderr)) {
        standardStreams.notice(lines.getLast());
      }
    }
    return lines.isEmpty()
        ? CompletableFuture.completedFuture(result)
        : bounded(whenWritten(completion -> stderr.say(lines, completion)), LAST_WRITE_MILLIS)
            .thenCompose(said -> whenWritten(outputFiles::close))
            .thenApply(closed -> result);
  }

  /** The failure of a job whose ranks have passed, but some of whose output has been given up. */
  private Failure failureOf(String stalled) {
    Optional<Duration> passed = patience.timeout().filter(limit -> !timeLeft(limit).isPositive());
    return passed.isPresent()
        ? new Failure.TimedOut(passed.get())
        : new Failure.Unable("cannot finish writing to " + stalled);
  }

  /** The completion of output that goes to one of the job's files. It counts what is dropped. */
  private OutputWriter.Completion counted(Output output, Runnable then) {
    unwritten.addAndGet(output.bytes().length);
    return new OutputWriter.Completion(
        onWriteFailure,
        () -> {
          if (outputFiles.writer.abandonedAt().isEmpty()) {
            unwritten.addAndGet(-output.bytes().length);
          }
          then.run();
        });
  }

  /** Adds to the document, if the style has one. */
  private void writeDocument(
      BiConsumer<OutputFormat, ByteWriter> text, OutputWriter.Completion completion) {
    if (style.document().isEmpty()) {
      completion.onDone().run();
    } else {
      documentFile.write(out -> text.accept(style.document().get().format(), out), completion);
    }
  }

  private CompletableFuture<Boolean> whenWritten(Consumer<OutputWriter.Completion> writing) {
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    writing.accept(new OutputWriter.Completion(onWriteFailure, () -> done.complete(true)));
    return done;
  }

  private List<String> failureSummary(JobResult result, UnaryOperator<String> heading) {
    List<String> lines = new ArrayList<>();
    if (result.failure().isPresent() && !isClosedOutput(result.failure().get())) {
      lines.addAll(heading.apply(result.failure().get().message()).lines().toList());
    }
    if (stdoutIsBuffered
        && result.failure().orElse(null) instanceof Failure.Exited exited
        && CrashRecord.crashSignal(exited.exit().signal()).isPresent()) {
      lines.set(
          lines.size() - 1,
          lines.getLast() + "; if its last lines of stdout are missing, --pty keeps them");
    }
    lines.addAll(result.explanation());
    if (!result.lastWords().isEmpty()) {
      lines.add("its last lines on stderr:");
      result.lastWords().forEach(line -> lines.add("  | " + line));
    }
    if (result.outputAbandoned()) {
      lines.add("dropped the rest of the job's output, which was not being read");
    }
    return lines;
  }

  private OutputFile fileOf(StreamName stream) {
    return stream == StreamName.STDOUT ? stdout : stderr;
  }

  /** Whether this stream is shown as plain lines on a terminal. */
  private boolean goesToTerminal(StreamName stream) {
    return fileOf(stream).isTerminal()
        && style.document().isEmpty()
        && (style.copied() || !style.files().containsKey(stream));
  }

  /** A tag or a document needs whole lines, but a prompt on a terminal must still be shown. */
  private Streams.Unfinished unfinished(StreamName stream, boolean singleRank) {
    if (style.document().isPresent() || style.stamped() || !style.tag().text().isEmpty()) {
      return goesToTerminal(stream) ? Streams.Unfinished.SHOW : Streams.Unfinished.HOLD;
    }
    return singleRank ? Streams.Unfinished.PASS : Streams.Unfinished.SHOW;
  }

  /** The observer of one job. The submitted job is number 0. */
  private final class JobOutput implements JobObserver {
    private final int job;
    private int source = standardStreams.sources.incrementAndGet();
    private final Map<StreamName, OutputFile[]> files = new EnumMap<>(StreamName.class);
    private @Nullable Placement placement;
    private Template tagPattern = style.tag();
    private boolean stamped = style.stamped();

    JobOutput(int job) {
      this.job = job;
    }

    @Override
    public void placed(Placement ranks) {
      // The time limit is for all attempts together.
      placedAt = job == 0 && placement == null ? System.nanoTime() : placedAt;
      placement = ranks;
      for (Map.Entry<StreamName, Template> name : style.files().entrySet()) {
        OutputFile[] opened = new OutputFile[ranks.size()];
        Arrays.setAll(
            opened,
            rank ->
                outputFiles.file(
                    name.getValue().fill(job, rank, name.getKey(), ranks, startSeconds)));
        files.put(name.getKey(), opened);
      }
    }

    @Override
    public JobObserver spawned(int child) {
      return new JobOutput(child);
    }

    /** What the user has chosen for all jobs stands. An exact dialect has the time in its tag. */
    @Override
    public void tagLines(boolean withRank, boolean withTime) {
      stamped |= withTime && !tagPattern.hasTime();
      if (withRank && tagPattern.text().isEmpty()) {
        tagPattern = new Template("[%j,%n]<%s>: ");
      }
    }

    @Override
    public void output(Output output, Runnable consumed) {
      Optional<String> stamp =
          stamped ? Optional.of(Timestamps.now(ZoneId.systemDefault())) : Optional.empty();
      String tag =
          (stamp.isPresent() ? "[" + stamp.get() + "] " : "")
              + tagPattern.fill(
                  job, output.rank(), output.stream(), requireNonNull(placement), startSeconds);
      LineTag lineTag = new LineTag(source, job, tag, stamp);
      OutputFile[] kept = files.get(output.stream());
      if (kept == null) {
        show(lineTag, output, consumed);
      } else if (!style.copied()) {
        kept[output.rank()].print(lineTag, output, counted(output, consumed));
      } else {
        AtomicBoolean oneDone = new AtomicBoolean();
        Runnable done =
            () -> {
              if (oneDone.getAndSet(true)) {
                consumed.run();
              }
            };
        kept[output.rank()].print(lineTag, output, counted(output, done));
        show(lineTag, output, done);
      }
    }

    @Override
    public void exited(int rank, Exit exit) {
      writeDocument((format, out) -> format.exited(job, rank, exit, out), reportFailure);
    }

    @Override
    public void restarting(JobResult failed, Runnable proceed) {
      writeDocument((format, out) -> format.restarting(failed, out), reportFailure);
      stderr.say(failureSummary(failed, text -> text), reportFailure);
      // The next attempt must not go on with a line that this one has left unfinished.
      source = standardStreams.sources.incrementAndGet();
      proceed.run();
    }

    @Override
    public void notice(String text) {
      if (style.verbosity() != OutputStyle.Verbosity.QUIET) {
        answer(text);
      }
    }

    @Override
    public void answer(String text) {
      stderr.say(
          text.lines()
              .map(line -> job == 0 ? line : "in spawned job " + job + ": " + line)
              .toList(),
          reportFailure);
    }

    @Override
    public void progress(String text) {
      if (stderr.isTerminal() && style.verbosity() != OutputStyle.Verbosity.QUIET) {
        standardStreams.status(text.isEmpty() ? "" : "convene: " + text);
      }
    }

    @Override
    public void detail(String text) {
      if (style.verbosity() == OutputStyle.Verbosity.VERBOSE) {
        answer(text);
      }
    }

    private void show(LineTag lineTag, Output output, Runnable consumed) {
      OutputFile file = style.document().isPresent() ? documentFile : fileOf(output.stream());
      if (shownRanks.hides(output.rank(), file)) {
        consumed.run();
        return;
      }
      if (receiver != null) {
        receiver.show(lineTag, output, consumed);
        return;
      }
      OutputWriter.Completion completion =
          file.equals(standardStreams.stdout) || file.equals(standardStreams.stderr)
              ? new OutputWriter.Completion(onWriteFailure, consumed)
              : counted(output, consumed);
      if (style.document().isPresent()) {
        writeDocument((format, out) -> eachLine(format, lineTag, output, out), completion);
      } else if (style.coloured() && file.isTerminal() && !lineTag.tag().isEmpty()) {
        // Green to cyan: red is for errors, and black and white are the backgrounds.
        String tag = "\033[3" + (2 + (job + output.rank()) % 5) + "m" + lineTag.tag() + "\033[0m";
        file.print(new LineTag(source, job, tag, lineTag.stamp()), output, completion);
      } else {
        file.print(lineTag, output, completion);
      }
    }
  }

  private static void eachLine(OutputFormat format, LineTag tag, Output output, ByteWriter out) {
    byte[] bytes = output.bytes();
    for (int from = 0, to; from < bytes.length; from = to) {
      to = Newlines.lineEnd(bytes, from);
      byte[] line = Arrays.copyOfRange(bytes, from, to);
      format.line(tag, new Output(output.rank(), output.stream(), line), out);
    }
  }

  /** Whether the reader of the output has gone, as {@code head} does. Convene then says nothing. */
  public static boolean isClosedOutput(Failure failure) {
    return failure instanceof Failure.Cancelled(Signal signal) && signal == Signal.PIPE;
  }
}
