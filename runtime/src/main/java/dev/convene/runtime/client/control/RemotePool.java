package dev.convene.runtime.client.control;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.console.Template;
import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.os.Crash;
import dev.convene.runtime.os.RunDirectory;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.text.Times;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The client's end of the control protocol: a pool in another process. Observers run on the {@link
 * ControlLoop}, which they must not block. One that throws ends this connection and its jobs.
 *
 * <p>Each job is told of a pool that does not answer. One that is cancelled or out of time then
 * ends here, and the pool ends its ranks when it goes on.
 */
public final class RemotePool implements PoolBackend, InspectablePool {
  /** How long the pool may be silent once a job is cancelled or out of time. */
  private static final Duration GIVE_UP = Duration.ofSeconds(3);

  private final PoolKind kind;
  private final String description;
  private final ControlLoop loop;
  private final ControlConnection<ControlResponse, ControlRequest> connection;
  private final Map<Integer, Consumer<ControlResponse>> handlers = new ConcurrentHashMap<>();
  private final Set<RemoteJob> jobs = ConcurrentHashMap.newKeySet();
  private final AtomicInteger tags = new AtomicInteger();
  private final AtomicBoolean closed = new AtomicBoolean();
  private final CompletableFuture<Failure> lost = new CompletableFuture<>();
  private final Runnable unwatchThreads;
  private final PoolWatch watch;
  private volatile boolean reportsSilence;

  private RemotePool(PoolKind kind, String description, ControlLoop loop, String path)
      throws JobException {
    this.kind = kind;
    this.description = description;
    this.loop = loop;
    Connection socket = RunDirectory.connect(path, ControlServer.SOCKET, loop.sockets);
    connection =
        new ControlConnection<>(
            loop.events, socket, ControlResponse.class, ControlRequest.class, this::dispatch);
    watch =
        new PoolWatch(
            loop.events, () -> connection.send(new ControlRequest.Ping(0)), this::silentFor);
    Threads.unawaited(connection.ended().thenAccept(this::failAll));
    // The pool ends this client's jobs when the connection closes.
    unwatchThreads = Threads.PROCESS.watch(death -> loop.events.soon(() -> threadDied(death)));
  }

  /**
   * Leaves a job with a lasting pool, and returns its number there. Its output goes to files in
   * {@code directory}, which is this process's working directory.
   */
  public static int detach(String pool, JobSpec spec, OutputStyle style, String directory)
      throws JobException {
    if (!Files.isWritable(Path.of("."))) {
      throw new JobException(
          "a detached job's output goes to "
              + RawText.quoted(directory)
              + ", which cannot be written");
    }
    Map<StreamName, Template> files = new EnumMap<>(StreamName.class);
    style.files().forEach((stream, name) -> files.put(stream, name.under(directory)));
    String stem = directory + "/convene-" + pool + ".";
    try (RemotePool remote = RunningPools.connect(pool).reportingSilence()) {
      var request =
          new ControlRequest.Detach(
              remote.newTag(), spec, style.tag(), style.stamped(), files, stem);
      return PoolBackend.await(remote.ask(request, ControlResponse.Accepted.class)).id();
    }
  }

  /**
   * Empty if no pool listens in the run directory at this path. Errors call the pool by its
   * description.
   */
  static Optional<RemotePool> tryConnect(PoolKind kind, String path, String description) {
    try {
      return Optional.of(
          ControlLoop.acquire(loop -> new RemotePool(kind, description, loop, path)));
    } catch (JobException notListening) {
      return Optional.empty();
    }
  }

  /** For a command that has no job to tell: says on stderr when the pool falls silent. */
  public RemotePool reportingSilence() {
    reportsSilence = true;
    return this;
  }

  @Override
  public PoolKind kind() {
    return kind;
  }

  @Override
  public Job submit(JobSpec spec, JobObserver observer) {
    return new RemoteJob(new ControlRequest.Submit(newTag(), spec), spec.patience(), observer);
  }

  @Override
  public Job follow(int job, JobObserver observer) {
    return new RemoteJob(new ControlRequest.Follow(newTag(), job), Patience.DEFAULT, observer);
  }

  @Override
  public CompletableFuture<Inspection> inspect(int job, InspectRequest request) {
    return ask(new ControlRequest.Inspect(newTag(), job, request), ControlResponse.Inspected.class)
        .thenApply(ControlResponse.Inspected::inspection);
  }

  @Override
  public CompletableFuture<Inspection> kill(int job, Signal signal, Optional<RankSet> ranks) {
    var request = new ControlRequest.Kill(newTag(), job, signal, ranks);
    return ask(request, ControlResponse.Inspected.class)
        .thenApply(ControlResponse.Inspected::inspection);
  }

  @Override
  public CompletableFuture<PoolSnapshot> snapshot() {
    return ask(new ControlRequest.Status(newTag()), ControlResponse.Status.class)
        .thenApply(ControlResponse.Status::snapshot);
  }

  @Override
  public CompletableFuture<Growth> grow(List<HostEntry> hosts) {
    return ask(new ControlRequest.Grow(newTag(), hosts), ControlResponse.Grown.class)
        .thenApply(ControlResponse.Grown::growth);
  }

  @Override
  public CompletableFuture<List<String>> drain(List<String> hosts) {
    return ask(new ControlRequest.Drain(newTag(), hosts), ControlResponse.Draining.class)
        .thenApply(ControlResponse.Draining::hosts);
  }

  /** Completes when a detached job has ended and its files are written, or at once if it has. */
  public CompletableFuture<JobResult> awaitDetached(int job) {
    return ask(new ControlRequest.Wait(newTag(), job), ControlResponse.Waited.class)
        .thenApply(ControlResponse.Waited::result);
  }

  /** Ends the pool and all its jobs, and returns when nothing of them is left. */
  public void stop() throws JobException {
    connection.send(new ControlRequest.Stop(0));
    Failure end = lost.join();
    if (connection.isOtherVersion()) {
      throw new JobException(end.message() + "; stop it with that one, or with SIGTERM");
    }
  }

  @Override
  public boolean slurmSignal(String slurmJob, Signal signal) {
    connection.send(new ControlRequest.SlurmSignal(0, slurmJob, signal));
    return true;
  }

  @Override
  public void suspend(Runnable stop) {
    connection.flushed().join();
    stop.run();
  }

  @Override
  public void close() {
    List<Job> left = List.copyOf(jobs);
    left.forEach(Job::cancel);
    left.forEach(Job::await);
    if (!closed.getAndSet(true)) {
      unwatchThreads.run();
      loop.run(connection::close);
      loop.release();
    }
  }

  private int newTag() {
    return tags.incrementAndGet();
  }

  /** Sends a request that has one response, of this type. */
  <T> CompletableFuture<T> ask(ControlRequest request, Class<T> type) {
    CompletableFuture<T> answer = new CompletableFuture<>();
    send(
        request,
        response -> {
          if (response instanceof ControlResponse.Ended ended) {
            answer.completeExceptionally(new JobException(ended.result().failure().orElseThrow()));
          } else {
            answer.complete(type.cast(response));
          }
          handlers.remove(response.tag());
        });
    return answer;
  }

  private void send(ControlRequest request, Consumer<ControlResponse> handler) {
    int tag = request.tag();
    handlers.put(tag, handler);
    connection.send(
        request, why -> fail(tag, new Failure.Unable("cannot ask " + description + ": " + why)));
    if (lost.isDone()) {
      fail(tag, lost.join());
    }
  }

  /** A tag has no handler once its request is answered, as when a detached job ends later. */
  private void dispatch(ControlResponse response) {
    watch.heard();
    if (response instanceof ControlResponse.Ended ended
        && ended.tag() == ControlResponse.CONNECTION) {
      end(ended.result().failure().orElseThrow());
    }
    handlers.getOrDefault(response.tag(), late -> {}).accept(response);
  }

  private void end(Failure cause) {
    lost.complete(cause);
    connection.close();
  }

  private void silentFor(Duration time) {
    jobs.forEach(job -> job.poolIsSilent(time));
    if (reportsSilence && time.equals(GIVE_UP)) {
      StandardStreams.sayNow(silenceOf(time));
    }
  }

  private String silenceOf(Duration time) {
    return description
        + " has not answered for "
        + Times.format(time)
        + "; its process may be stopped";
  }

  private void failAll(String reason) {
    watch.stop();
    lost.complete(new Failure.Unable("lost " + description + ": " + reason));
    failUnanswered();
  }

  /** The death may have been in {@link #failAll}, which does not run again. */
  private void threadDied(Threads.Death death) {
    end(new Crash(death).failure());
    failUnanswered();
  }

  private void failUnanswered() {
    handlers.keySet().forEach(tag -> fail(tag, lost.join()));
  }

  private void fail(int tag, Failure cause) {
    Consumer<ControlResponse> handler = handlers.remove(tag);
    if (handler != null) {
      handler.accept(new ControlResponse.Ended(tag, JobResult.of(cause)));
    }
  }

  private final class RemoteJob implements Job {
    private final int tag;
    private final JobObserver observer;
    private final Map<Integer, JobObserver> spawned = new HashMap<>();
    private final CompletableFuture<JobResult> result = new CompletableFuture<>();
    private final Patience patience;
    private volatile @Nullable Consumer<Boolean> inputTaken;
    private volatile @Nullable Failure cancelled;

    // These belong to the loop.
    private boolean inputOpen;
    private OptionalLong placedAt = OptionalLong.empty();
    private boolean toldOfSilence;

    RemoteJob(ControlRequest request, Patience patience, JobObserver observer) {
      this.tag = request.tag();
      this.patience = patience;
      this.observer = observer;
      jobs.add(this);
      send(request, this::handle);
    }

    @Override
    public CompletableFuture<JobResult> result() {
      return result.copy();
    }

    @Override
    public void cancel(Failure cause, Signal signal) {
      cancelled = cancelled == null ? cause : cancelled;
      connection.send(new ControlRequest.Cancel(tag, cause, signal));
    }

    private void poolIsSilent(Duration time) {
      Failure cause = cancelled == null ? timedOut(time) : cancelled;
      if (cause != null && time.compareTo(GIVE_UP) >= 0) {
        if (cancelled == null) {
          cancel(cause, Signal.TERM);
        }
        observer.notice(
            "stopped waiting for "
                + description
                + ", which does not answer; it ends the job when it goes on");
        fail(tag, cause);
      } else if (!toldOfSilence && time.compareTo(patience.stallAfter()) >= 0) {
        toldOfSilence = true;
        observer.notice(silenceOf(patience.stallAfter()));
      }
    }

    /** Null while the job has time. For one that was not placed, only the pool's silence counts. */
    private @Nullable Failure timedOut(Duration silence) {
      Duration age =
          placedAt.isEmpty() ? silence : Duration.ofNanos(System.nanoTime() - placedAt.getAsLong());
      Duration limit = patience.timeout().orElse(null);
      return limit != null && age.compareTo(limit) >= 0 ? new Failure.TimedOut(limit) : null;
    }

    @Override
    public void signal(Signal signal) {
      connection.send(new ControlRequest.SendSignal(tag, signal));
    }

    private void handle(ControlResponse response) {
      switch (response) {
        case ControlResponse.Accepted accepted -> observer.accepted(accepted.id());
        case ControlResponse.Placed placed -> {
          placedAt = placed.job() == 0 ? OptionalLong.of(System.nanoTime()) : placedAt;
          observer(placed.job()).placed(placed.placement());
        }
        case ControlResponse.TagLines lines ->
            observer(lines.job()).tagLines(lines.withRank(), lines.withTime());
        case ControlResponse.Wrote wrote ->
            observer(wrote.job())
                .output(
                    wrote.output(),
                    () -> connection.send(new ControlRequest.Consumed(tag, wrote.serial())));
        case ControlResponse.Exited exited ->
            observer(exited.job()).exited(exited.rank(), exited.exit());
        case ControlResponse.Notice notice ->
            notice.level().tell(observer(notice.job()), notice.text());
        case ControlResponse.Restarting restarting -> {
          spawned.clear();
          inputOpen = false;
          observer.restarting(
              restarting.failed(),
              () -> connection.send(new ControlRequest.Consumed(tag, restarting.serial())));
        }
        case ControlResponse.InputWanted wanted -> inputWanted(wanted.wanted());
        case ControlResponse.Ended ended -> {
          handlers.remove(tag);
          jobs.remove(this);
          result.complete(ended.result());
        }
        case ControlResponse.Status _,
            ControlResponse.Inspected _,
            ControlResponse.Pong _,
            ControlResponse.Waited _,
            ControlResponse.Grown _,
            ControlResponse.Draining _ ->
            throw new MalformedException("a job got an answer that is not about jobs");
      }
    }

    private JobObserver observer(int job) {
      return job == 0 ? observer : spawned.computeIfAbsent(job, observer::spawned);
    }

    /**
     * An attempt's first InputWanted opens its input, and each later one acknowledges one Input.
     */
    private void inputWanted(boolean wanted) {
      Consumer<Boolean> taken = inputTaken;
      if (inputOpen && taken != null) {
        taken.accept(wanted);
      } else {
        inputOpen = true;
        observer.input(
            (bytes, then) -> {
              inputTaken = then;
              connection.send(new ControlRequest.Input(tag, bytes));
            });
      }
    }
  }
}
