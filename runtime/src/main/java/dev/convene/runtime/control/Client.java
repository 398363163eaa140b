package dev.convene.runtime.control;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.inspect.Errand;
import dev.convene.runtime.inspect.Survey;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.PoolStatus;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.linux.Lodge;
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
public final class Client implements Engine {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_][A-Za-z0-9_-]{0,63}");
  private static final String PREFIX = "pool-";

  /** How the lodge of a pool with no name starts. Its process's id follows. */
  public static final String UNNAMED = "process-";

  private final String name;
  private final Line<News, Call> line;
  private final Map<Integer, Consumer<News>> listeners = new ConcurrentHashMap<>();
  private final Set<Job> jobs = ConcurrentHashMap.newKeySet();
  private final AtomicInteger tags = new AtomicInteger();
  private final CompletableFuture<Failure> lost = new CompletableFuture<>();

  private Client(String name, SocketChannel socket) {
    this.name = name;
    line = new Line<>(socket, News.class, Call.class);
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
    return Lodge.names(PREFIX).stream().map(lodge -> lodge.substring(PREFIX.length())).toList();
  }

  /**
   * Connects to every pool of this user on this host, by its name or else its process's id, as far
   * as those start so.
   */
  public static Map<String, Client> all(String start) {
    Map<String, Client> all = new LinkedHashMap<>();
    for (String prefix : List.of(UNNAMED, PREFIX)) {
      for (String lodge : Lodge.names(prefix + start)) {
        visit(lodge, "the job's launcher")
            .ifPresent(client -> all.put(lodge.substring(prefix.length()), client));
      }
    }
    return all;
  }

  /** Connects to a lasting pool. */
  public static Client connect(String pool) throws JobException {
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
  public static Optional<Client> visit(String lodge, String name) {
    return Lodge.visit(
        lodge,
        folder -> {
          try {
            return Optional.of(
                new Client(
                    name, SocketChannel.open(UnixDomainSocketAddress.of(folder + Server.SOCKET))));
          } catch (IOException notListening) {
            return Optional.empty();
          }
        });
  }

  @Override
  public Job submit(JobSpec spec, JobObserver observer) {
    return track(tag -> new Call.Submit(tag, spec), observer);
  }

  @Override
  public Job follow(int job, JobObserver observer) {
    return track(tag -> new Call.Follow(tag, job), observer);
  }

  @Override
  public CompletableFuture<Survey> survey(int job, Errand errand) {
    return ask(tag -> new Call.Look(tag, job, errand), News.Found.class)
        .thenApply(News.Found::survey);
  }

  @Override
  public CompletableFuture<Survey> kill(int job, Signal signal, Optional<RankSet> ranks) {
    return ask(tag -> new Call.Kill(tag, job, signal, ranks), News.Found.class)
        .thenApply(News.Found::survey);
  }

  /** Leaves a job with the pool, and returns its number. Files are named by absolute paths. */
  public int detach(IntFunction<Call> call) throws JobException {
    return Engine.await(ask(call, News.Accepted.class)).id();
  }

  @Override
  public CompletableFuture<PoolStatus> status() {
    return ask(Call.Status::new, News.Status.class).thenApply(News.Status::status);
  }

  /** Ends the pool and all its jobs, and returns when nothing of them is left. */
  public void stop() throws JobException {
    line.send(new Call.Stop(0));
    Failure end = lost.join();
    if (line.isForeign()) {
      throw new JobException(end.message() + "; stop it with that one, or with SIGTERM");
    }
  }

  @Override
  public void suspend(Runnable stop) {
    line.flushed().join();
    stop.run();
  }

  @Override
  public void close() {
    List<Job> left = List.copyOf(jobs);
    left.forEach(Job::cancel);
    left.forEach(Job::await);
    line.close();
  }

  private Job track(IntFunction<Call> opening, JobObserver observer) {
    RemoteJob job = new RemoteJob(tags.incrementAndGet(), observer);
    jobs.add(job);
    call(opening.apply(job.tag), job::hear);
    return job;
  }

  /** Sends a call that has one answer. */
  private <T extends News> CompletableFuture<T> ask(IntFunction<Call> question, Class<T> kind) {
    CompletableFuture<T> answer = new CompletableFuture<>();
    call(
        question.apply(tags.incrementAndGet()),
        news -> {
          listeners.remove(news.tag());
          if (news instanceof News.Ended ended) {
            answer.completeExceptionally(new JobException(ended.result().failure().orElseThrow()));
          } else {
            answer.complete(kind.cast(news));
          }
        });
    return answer;
  }

  private void call(Call call, Consumer<News> listener) {
    listeners.put(call.tag(), listener);
    line.send(
        call, why -> disappoint(call.tag(), new Failure.Unable("cannot ask " + name + ": " + why)));
    if (lost.isDone()) {
      disappoint(call.tag(), lost.join());
    }
  }

  private void read() {
    String reason = "an observer threw an exception";
    try {
      reason = line.read(news -> listeners.getOrDefault(news.tag(), late -> {}).accept(news));
    } finally {
      lost.complete(new Failure.Unable("lost " + name + ": " + reason));
      List.copyOf(listeners.keySet()).forEach(tag -> disappoint(tag, lost.join()));
    }
  }

  private void disappoint(int tag, Failure cause) {
    Consumer<News> listener = listeners.remove(tag);
    if (listener != null) {
      listener.accept(new News.Ended(tag, JobResult.of(cause)));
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
      line.send(new Call.Cancel(tag, cause, signal));
    }

    @Override
    public void signal(Signal signal) {
      line.send(new Call.Forward(tag, signal));
    }

    void hear(News news) {
      switch (news) {
        case News.Accepted accepted -> observer.accepted(accepted.id());
        case News.Placed placed -> observer(placed.job()).placed(placed.placement());
        case News.Wrote wrote ->
            observer(wrote.job())
                .output(wrote.output(), () -> line.send(new Call.Consumed(tag, wrote.serial())));
        case News.Exited exited -> observer(exited.job()).exited(exited.rank(), exited.exit());
        case News.Notice notice -> notice.tone().tell(observer(notice.job()), notice.text());
        case News.Hungry hungry -> hungry(hungry.wanted());
        case News.Ended ended -> {
          listeners.remove(tag);
          jobs.remove(this);
          result.complete(ended.result());
        }
        case News.Status _, News.Found _ ->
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
              line.send(new Call.Input(tag, bytes));
            });
      }
    }
  }
}
