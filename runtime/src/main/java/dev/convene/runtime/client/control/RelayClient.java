package dev.convene.runtime.client.control;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.os.Threads;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Reaches the pools of another host through a command, such as srun, that runs a {@link
 * RelayServer}.
 */
public final class RelayClient implements AutoCloseable {
  private static final int START_SECONDS = 60;
  private static final Duration END_LIMIT = Duration.ofSeconds(5);
  private static final int MAX_OTHER_LINES = 20;

  private final String description;
  private final Process process;
  private final Writer requests;
  private final Thread outputReader;
  private final Thread errorReader;

  /** What the command has printed beside the relay's lines. Guarded by itself. */
  private final List<String> otherLines = new ArrayList<>();

  private final CompletableFuture<String> greeting = new CompletableFuture<>();
  private final CompletableFuture<JobException> lost = new CompletableFuture<>();
  private final Map<Integer, CompletableFuture<ControlResponse>> unanswered =
      new ConcurrentHashMap<>();
  private final AtomicInteger tags = new AtomicInteger();

  /** Takes over a process that has just started. Errors call the other end by its description. */
  public RelayClient(String description, Process process) {
    this.description = description;
    this.process = process;
    requests = process.outputWriter(UTF_8);
    errorReader = Threads.PROCESS.start("relay", () -> read(process.errorReader(UTF_8)));
    outputReader = Threads.PROCESS.start("relay", this::readOutput);
  }

  /** Waits for the relay to start, and gives its pools by their names. */
  public Map<String, InspectablePool> pools() throws JobException {
    String line = greeting.completeOnTimeout("", START_SECONDS, SECONDS).join();
    if (line.isEmpty()) {
      throw failure(
          "cannot reach " + description + (lost.isDone() ? "" : " within " + START_SECONDS + " s"));
    }
    List<String> words = List.of(line.split(" ", -1));
    if (!words.getFirst().equals(ControlConnection.VERSION)) {
      throw new JobException(
          "%s has Convene %s, but this is %s"
              .formatted(
                  description, RawText.printable(words.getFirst()), ControlConnection.VERSION));
    }
    Map<String, InspectablePool> pools = new LinkedHashMap<>();
    for (String directory : words.subList(1, words.size())) {
      PoolKind.of(directory)
          .map(kind -> new RelayedPool(kind, kind.poolName(directory)))
          .ifPresent(pool -> pools.put(pool.name, pool));
    }
    return pools;
  }

  /** Why no request is answered any more, if the relay has ended. */
  public Optional<JobException> loss() {
    return Optional.ofNullable(lost.getNow(null));
  }

  /** Lets the relay end by itself, so that its step does not count as cancelled. */
  @Override
  public void close() {
    try {
      requests.close();
    } catch (IOException expected) {
      // It has ended already.
    }
    if (greeting.getNow("").isEmpty() || !hasEnded(outputReader)) {
      process.destroy();
    }
  }

  private CompletableFuture<ControlResponse> ask(String pool, ControlRequest request) {
    CompletableFuture<ControlResponse> answer = new CompletableFuture<>();
    unanswered.put(request.tag(), answer);
    try {
      requests.append(pool + " " + RecordCodec.toLine(ControlRequest.class, request)).flush();
    } catch (IOException expected) {
      // The relay has ended. So does its output, which fails the request.
    }
    loss().ifPresent(answer::completeExceptionally);
    return answer;
  }

  private void readOutput() {
    read(process.inputReader(UTF_8));
    // srun gives its reason on stderr.
    var _ = hasEnded(errorReader);
    lost.complete(failure("lost the connection to " + description));
    greeting.complete("");
    unanswered.values().forEach(answer -> answer.completeExceptionally(lost.join()));
  }

  private void read(BufferedReader stream) {
    try (stream) {
      for (String line = stream.readLine(); line != null; line = stream.readLine()) {
        if (!line.startsWith(RelayServer.MARK)) {
          keep(line);
        } else if (!greeting.complete(line.substring(RelayServer.MARK.length()))) {
          RelayServer.decode(ControlResponse.class, line.substring(RelayServer.MARK.length()))
              .ifPresent(this::dispatch);
        }
      }
    } catch (IOException expected) {
      // Process.destroy closes the stream.
    }
  }

  private void dispatch(ControlResponse response) {
    CompletableFuture<ControlResponse> answer = unanswered.remove(response.tag());
    if (answer != null && response instanceof ControlResponse.Ended ended) {
      answer.completeExceptionally(new JobException(ended.result().failure().orElseThrow()));
    } else if (answer != null) {
      answer.complete(response);
    }
  }

  private void keep(String line) {
    synchronized (otherLines) {
      otherLines.add("\n" + RawText.printable(line));
      if (otherLines.size() > MAX_OTHER_LINES) {
        otherLines.removeFirst();
      }
    }
  }

  private JobException failure(String what) {
    synchronized (otherLines) {
      return new JobException(what + String.join("", otherLines));
    }
  }

  private static boolean hasEnded(Thread reader) {
    try {
      return reader.join(END_LIMIT);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  private final class RelayedPool implements InspectablePool {
    private final PoolKind kind;
    private final String name;

    RelayedPool(PoolKind kind, String name) {
      this.kind = kind;
      this.name = name;
    }

    @Override
    public PoolKind kind() {
      return kind;
    }

    @Override
    public CompletableFuture<PoolSnapshot> snapshot() {
      return ask(name, new ControlRequest.Status(tags.incrementAndGet()))
          .thenApply(response -> ((ControlResponse.Status) response).snapshot());
    }

    @Override
    public CompletableFuture<Inspection> inspect(int job, InspectRequest request) {
      return ask(name, new ControlRequest.Inspect(tags.incrementAndGet(), job, request))
          .thenApply(response -> ((ControlResponse.Inspected) response).inspection());
    }
  }
}
