package dev.convene.runtime.client.log;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.OutputWriter;
import dev.convene.runtime.client.console.Timestamps;
import dev.convene.runtime.client.control.RunningPools;
import dev.convene.runtime.core.head.PoolEvents;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.text.Commands;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A pool's event log, version 1, which docs/pools.md describes: one line of JSON for each event.
 *
 * <p>No method but {@link #open} and {@link #close} waits, and those only for a moment, because a
 * thread of its own formats and writes the lines. While that thread is far behind, as on a file
 * system that hangs, events are dropped and counted. So are those whose write fails.
 */
public final class EventLog implements PoolEvents {
  public static final int VERSION = 1;
  private static final JsonFactory JSON = new JsonFactory();
  private static final int MAX_QUEUED = 4096;
  private static final int MAX_TEXT = 2000;
  private static final long WAIT_MILLIS = 2000;

  private final RotatingFile file;
  private final OutputWriter writer = new OutputWriter();
  private final AtomicInteger queued = new AtomicInteger();
  private final AtomicInteger dropped = new AtomicInteger();
  private final AtomicBoolean closed = new AtomicBoolean();

  /** Why an event was last lost. */
  private volatile @Nullable String lossCause;

  private EventLog(String path) {
    file = new RotatingFile(path);
  }

  /** Where the lasting pool of this name on this host keeps its log. */
  public static String pathOf(String pool, Map<String, String> environment) throws JobException {
    RunningPools.checkName(pool);
    String state = environment.getOrDefault("XDG_STATE_HOME", "");
    String home = environment.getOrDefault("HOME", "");
    if (!state.startsWith("/") && !home.startsWith("/")) {
      throw new JobException("neither XDG_STATE_HOME nor HOME is set to an absolute path");
    }
    String base = state.startsWith("/") ? state : home + "/.local/state";
    return base + "/convene/" + Invocation.hostName() + "/" + pool + ".jsonl";
  }

  /** The files of the log at this path, the older first. Either may be missing. */
  public static List<String> filesOf(String path) {
    return List.of(RotatingFile.older(path), path);
  }

  /** Opens a log to add to it, and records that this process has started a pool. */
  public static EventLog open(String path) throws JobException {
    EventLog log = new EventLog(path);
    long pid = ProcessHandle.current().pid();
    String host = Invocation.hostName();
    Optional<Failure> failure =
        log.addAndWait(
            "pool-started",
            "the pool has started on " + host + ", with pid " + pid,
            "host",
            host,
            "pid",
            pid);
    if (failure.isPresent()) {
      throw new JobException(failure.get());
    }
    return log;
  }

  /** Records the end of the pool, with its cause unless its work was simply done. */
  public void close(Optional<Failure> cause) {
    if (!closed.getAndSet(true)) {
      addAndWait(
              "pool-ended",
              "the pool has ended" + cause.map(why -> ": " + why.message()).orElse(""))
          .ifPresent(failure -> lossCause = failure.message());
    }
  }

  /** What to tell the user if events have been lost. */
  public Optional<String> loss() {
    return Optional.ofNullable(lossCause).map(cause -> "the event log lacks events: " + cause);
  }

  public void gotSignal(Signal signal) {
    add("pool-signalled", "Convene has got " + signal, "signal", signal.name());
  }

  public void notice(String text) {
    add("pool-notice", text);
  }

  @Override
  public void hostReady(String host) {
    add("host-ready", "host " + host + " is ready", "host", host);
  }

  @Override
  public void hostLost(String host, String reason) {
    add("host-lost", "host " + host + " is out of the pool: " + reason, "host", host);
  }

  @Override
  public void hostDraining(String host) {
    add("host-draining", "host " + host + " gets no new jobs", "host", host);
  }

  @Override
  public void hostDrained(String host) {
    add("host-drained", "host " + host + " is drained, and out of the pool", "host", host);
  }

  @Override
  public void submitted(int job, JobSpec spec) {
    String command = brief(Commands.format(spec.apps().getFirst().command()));
    add(
        "job-submitted",
        "job " + job + " is submitted: " + command,
        "job",
        job,
        "command",
        command);
  }

  @Override
  public void started(int job, Placement placement) {
    int ranks = placement.size();
    StringJoiner hosts = new StringJoiner(",");
    placement.hosts().forEach(host -> hosts.add(host.name()));
    String text = "job " + job + " starts " + RankSet.upTo(ranks).named() + " on " + hosts;
    add("job-started", text, "job", job, "size", ranks, "hosts", brief(hosts.toString()));
  }

  @Override
  public void signalled(int job, Signal signal, RankSet ranks) {
    String text = "job " + job + ": " + signal + " goes to " + ranks.named();
    add("job-signalled", text, "job", job, "signal", signal.name());
  }

  @Override
  public void stopping(int job, Signal signal, Failure cause) {
    String text = "job " + job + " is stopped with " + signal + ": " + cause.message();
    add("job-stopping", text, "job", job, "signal", signal.name());
  }

  @Override
  public void failed(int job, Failure failure) {
    add(
        "job-failed",
        "job " + job + ": " + failure.message(),
        "job",
        job,
        "status",
        failure.status());
  }

  @Override
  public void notice(int job, String text) {
    add("job-notice", "job " + job + ": " + text, "job", job);
  }

  @Override
  public void restarting(int job, int restart, Failure cause) {
    String text = "job " + job + " gets restart " + restart + ": " + cause.message();
    add("job-restarting", text, "job", job, "restart", restart, "status", cause.status());
  }

  @Override
  public void ended(int job, JobResult result) {
    String why = result.message().map(message -> ": " + message).orElse("");
    add(
        "job-ended",
        "job " + job + " has ended with status " + result.status() + why,
        "job",
        job,
        "status",
        result.status());
  }

  /** In {@code fields}, each name is followed by its text or number. */
  private void add(String event, String message, Object... fields) {
    if (queued.get() < MAX_QUEUED) {
      queued.incrementAndGet();
      write(failure -> {}, queued::decrementAndGet, event, message, fields);
    } else {
      lose(1, RawText.quoted(file.path()) + " was written too slowly");
    }
  }

  private void lose(int events, String cause) {
    lossCause = cause;
    dropped.addAndGet(events);
  }

  private Optional<Failure> addAndWait(String event, String message, Object... fields) {
    CompletableFuture<Optional<Failure>> done = new CompletableFuture<>();
    write(
        failure -> done.complete(Optional.of(failure)),
        () -> done.complete(Optional.empty()),
        event,
        message,
        fields);
    Failure late = new Failure.Unable(RawText.quoted(file.path()) + " does not answer");
    return done.completeOnTimeout(Optional.of(late), WAIT_MILLIS, TimeUnit.MILLISECONDS).join();
  }

  private void write(
      Consumer<Failure> failed, Runnable done, String event, String message, Object... fields) {
    Instant time = Instant.now();
    String text = brief(message);
    int missing = dropped.getAndSet(0);
    writer.write(
        file,
        out -> {
          if (missing > 0) {
            String why = missing + " events are left out: " + lossCause;
            out.bytes(encode(time, "dropped", why, "count", missing));
          }
          out.bytes(encode(time, event, text, fields));
        },
        new OutputWriter.Completion(
            failure -> {
              lose(missing + 1, failure.message());
              failed.accept(failure);
            },
            done));
  }

  private static byte[] encode(Instant time, String event, String message, Object... fields) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator json = JSON.createGenerator(bytes)) {
      json.writeStartObject();
      json.writeNumberField("version", VERSION);
      json.writeStringField("time", Timestamps.of(time, ZoneOffset.UTC));
      json.writeStringField("event", event);
      for (int i = 0; i < fields.length; i += 2) {
        json.writeObjectField((String) fields[i], fields[i + 1]);
      }
      json.writeStringField("message", message);
      json.writeEndObject();
      json.writeRaw('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  private static String brief(String text) {
    return text.length() <= MAX_TEXT ? text : text.substring(0, MAX_TEXT) + "...";
  }
}
