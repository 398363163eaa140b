package dev.convene.runtime.client.control;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.RunDirectory;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The way to a pool in another process. Observers are called on the thread that reads from it. */
public final class RemotePool implements PoolBackend {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_-]{0,63}");
  private static final String PREFIX = "pool-";

  /** How the lodge of a pool with no name starts. Its process's id follows. */
  public static final String UNNAMED = "process-";

  private final String name;
  private final ControlConnection<ControlResponse, ControlRequest> connection;
  private final Map<Integer, Consumer<ControlResponse>> listeners = new ConcurrentHashMap<>();
  private final Set<Job> jobs = ConcurrentHashMap.newKeySet();
  private final AtomicInteger tags = new AtomicInteger();
  private final CompletableFuture<Failure> lost = new CompletableFuture<>();

  private RemotePool(String name, SocketChannel socket) {
    this.name = name;
    connection = new ControlConnection<>(socket, ControlResponse.class, ControlRequest.class);
    Thread.ofPlatform().name("convene-line-in").daemon().start(this::read);
  }

  /** The name of the lodge of a lasting pool. */
  public static String lodgeOf(String pool) throws JobException {
    if (!NAME.matcher(pool).matches()) {
      throw new JobException(
          RawText.quoted(pool) + " cannot name a pool; use up to 64 letters, digits, - and _");
    } else if (pool.matches("\\d+(-\\d+)?")) {
      throw new JobException(
          RawText.quoted(pool)
              + " cannot name a pool, since jobs go by such numbers; put a letter before it");
    }
    return PREFIX + pool;
  }

  /** The names of this user's lasting pools on this host. */
  public static List<String> pools() {
    return RunDirectory.names(PREFIX).stream()
        .map(lodge -> lodge.substring(PREFIX.length()))
        .toList();
  }

  /**
   * Connects to every pool of this user on this host, by its name or else its process's id, as far
   * as those start so.
   */
  public static Map<String, RemotePool> all(String start) {
    Map<String, RemotePool> all = new LinkedHashMap<>();
    for (String prefix : List.of(UNNAMED, PREFIX)) {
      for (String lodge : RunDirectory.names(prefix + start)) {
        visit(lodge, "the job's launcher")
            .ifPresent(client -> all.put(lodge.substring(prefix.length()), client));
      }
    }
    return all;
  }

  /** Connects to a lasting pool. */
  public static RemotePool connect(String pool) throws JobException {
    return visit(lodgeOf(pool), "the pool " + RawText.quoted(pool))
        .orElseThrow(
            () ->
                new JobException(
                    "there is no pool "
                        + RawText.quoted(pool)
                        + " of yours on this host, with this TMPDIR; 'convene pool start "
                        + pool
                        + "' starts one"));
  }

  /** Connects to whoever lives in a lodge, if anybody does. {@code name} is what errors call it. */
  public static Optional<RemotePool> visit(String lodge, String name) {
    return RunDirectory.visit(
        lodge,
        folder -> {
          try {
            return Optional.of(
                new RemotePool(
                    name,
                    SocketChannel.open(UnixDomainSocketAddress.of(folder + ControlServer.SOCKET))));
          } catch (IOException notListening) {
            return Optional.empty();
          }
        });
  }

  @Override
  public Job submit(JobSpec spec, JobObserver observer) {
    return track(tag -> new ControlRequest.Submit(tag, spec), observer);
  }

  @Override
  public Job follow(int job, JobObserver observer) {
    return track(tag -> new ControlRequest.Follow(tag, job), observer);
  }

  @Override
  public CompletableFuture<Inspection> survey(int job, InspectRequest inspectRequest) {
    return ask(
            tag -> new ControlRequest.Inspect(tag, job, inspectRequest),
            ControlResponse.Inspected.class)
        .thenApply(ControlResponse.Inspected::inspection);
  }

  @Override
  public CompletableFuture<Inspection> kill(int job, Signal signal, Optional<RankSet> ranks) {
    return ask(
            tag -> new ControlRequest.Kill(tag, job, signal, ranks),
            ControlResponse.Inspected.class)
        .thenApply(ControlResponse.Inspected::inspection);
  }

  /** Leaves a job with the pool, and returns its number. Files are named by absolute paths. */
  public int detach(IntFunction<ControlRequest> request) throws JobException {
    return PoolBackend.await(ask(request, ControlResponse.Accepted.class)).id();
  }

  @Override
  public CompletableFuture<PoolStatus> status() {
    return ask(ControlRequest.Status::new, ControlResponse.Status.class)
        .thenApply(ControlResponse.Status::status);
  }

  /** Ends the pool and all its jobs, and returns when nothing of them is left. */
  public void stop() throws JobException {
    connection.send(new ControlRequest.Stop(0));
    Failure end = lost.join();
    if (connection.isForeign()) {
      throw new JobException(end.message() + "; stop it with that one, or with SIGTERM");
    }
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
    connection.close();
  }

  private Job track(IntFunction<ControlRequest> opening, JobObserver observer) {
    RemoteJob job = new RemoteJob(tags.incrementAndGet(), observer);
    jobs.add(job);
    call(opening.apply(job.tag), job::hear);
    return job;
  }

  /** Sends a call that has one answer. */
  private <T extends ControlResponse> CompletableFuture<T> ask(
      IntFunction<ControlRequest> question, Class<T> kind) {
    CompletableFuture<T> answer = new CompletableFuture<>();
    call(
        question.apply(tags.incrementAndGet()),
        response -> {
          listeners.remove(response.tag());
          if (response instanceof ControlResponse.Ended ended) {
            answer.completeExceptionally(new JobException(ended.result().failure().orElseThrow()));
          } else {
            answer.complete(kind.cast(response));
          }
        });
    return answer;
  }

  private void call(ControlRequest request, Consumer<ControlResponse> listener) {
    listeners.put(request.tag(), listener);
    connection.send(
        request,
        why -> disappoint(request.tag(), new Failure.Unable("cannot ask " + name + ": " + why)));
    if (lost.isDone()) {
      disappoint(request.tag(), lost.join());
    }
  }

  private void read() {
    String reason = "an observer threw an exception";
    try {
      reason =
          connection.read(
              response -> listeners.getOrDefault(response.tag(), late -> {}).accept(response));
    } finally {
      lost.complete(new Failure.Unable("lost " + name + ": " + reason));
      List.copyOf(listeners.keySet()).forEach(tag -> disappoint(tag, lost.join()));
    }
  }

  private void disappoint(int tag, Failure cause) {
    Consumer<ControlResponse> listener = listeners.remove(tag);
    if (listener != null) {
      listener.accept(new ControlResponse.Ended(tag, JobResult.of(cause)));
    }
  }

  private final class RemoteJob implements Job {
    private final int tag;
    private final JobObserver observer;
    private final Map<Integer, JobObserver> spawned = new HashMap<>();
    private final CompletableFuture<JobResult> result = new CompletableFuture<>();
    private volatile @Nullable Consumer<Boolean> fed;

    RemoteJob(int tag, JobObserver observer) {
      this.tag = tag;
      this.observer = observer;
    }

    @Override
    public CompletableFuture<JobResult> result() {
      return result.copy();
    }

    @Override
    public void cancel(Failure cause, Signal signal) {
      connection.send(new ControlRequest.Cancel(tag, cause, signal));
    }

    @Override
    public void signal(Signal signal) {
      connection.send(new ControlRequest.SendSignal(tag, signal));
    }

    void hear(ControlResponse response) {
      switch (response) {
        case ControlResponse.Accepted accepted -> observer.accepted(accepted.id());
        case ControlResponse.Placed placed -> observer(placed.job()).placed(placed.placement());
        case ControlResponse.Wrote wrote ->
            observer(wrote.job())
                .output(
                    wrote.output(),
                    () -> connection.send(new ControlRequest.Consumed(tag, wrote.serial())));
        case ControlResponse.Exited exited ->
            observer(exited.job()).exited(exited.rank(), exited.exit());
        case ControlResponse.Notice notice ->
            notice.level().tell(observer(notice.job()), notice.text());
        case ControlResponse.InputWanted wanted -> hungry(wanted.wanted());
        case ControlResponse.Ended ended -> {
          listeners.remove(tag);
          jobs.remove(this);
          result.complete(ended.result());
        }
        case ControlResponse.Status _, ControlResponse.Inspected _ ->
            throw new MalformedException("a job got an answer that is not about jobs");
      }
    }

    private JobObserver observer(int job) {
      return job == 0 ? observer : spawned.computeIfAbsent(job, observer::spawned);
    }

    /** The first such news asks for input, and each later one answers a piece of it. */
    private void hungry(boolean wanted) {
      Consumer<Boolean> taken = fed;
      if (taken != null) {
        taken.accept(wanted);
      } else {
        observer.input(
            (bytes, then) -> {
              fed = then;
              connection.send(new ControlRequest.Input(tag, bytes));
            });
      }
    }
  }
}
