package dev.convene.cli.serve;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.cli.format.Json;
import dev.convene.cli.format.PoolReport;
import dev.convene.runtime.client.console.OutputWriter;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import java.io.IOException;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Writes the messages to the client, in the order of the calls. Any thread may use it, and only
 * {@link #awaitRoom} blocks. The jobs' windows bound the output that waits here, and {@link
 * #awaitRoom} the other messages.
 */
final class Responses {
  static final int VERSION = 1;
  private static final int MAX_UNWRITTEN = 1000;

  private final StandardStreams streams;
  private final CompletableFuture<Failure> writeFailure = new CompletableFuture<>();
  private int unwritten;

  Responses(StandardStreams streams) {
    this.streams = streams;
  }

  /** Completes when stdout can no longer be written. */
  CompletableFuture<Failure> writeFailure() {
    return writeFailure;
  }

  /** Waits while the client is far behind with reading. */
  synchronized void awaitRoom() throws InterruptedException {
    while (unwritten >= MAX_UNWRITTEN) {
      wait();
    }
  }

  /** Completes when all earlier messages are written. */
  CompletableFuture<Boolean> flushed() {
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    write(out -> {}, () -> done.complete(true));
    return done;
  }

  void hello(int slots) {
    send(
        "hello",
        json -> {
          json.writeNumberField("version", VERSION);
          json.writeNumberField("slots", slots);
          json.writeNumberField("maxJobs", Session.MAX_JOBS);
          json.writeNumberField("maxLineBytes", RequestReader.MAX_LINE);
          json.writeNumberField("maxInputBytes", RequestParser.MAX_INPUT);
        });
  }

  /** Counts a message that will follow, until the result is run. */
  Runnable reserve() {
    count(1);
    return () -> count(-1);
  }

  void status(PoolReport report) {
    send("status", report::writeJson);
  }

  void error(long line, OptionalLong id, String message) {
    send(
        "error",
        json -> {
          if (id.isPresent()) {
            json.writeNumberField("id", id.getAsLong());
          }
          json.writeNumberField("line", line);
          json.writeStringField("message", message);
        });
  }

  void started(long id, String name, Placement placement) {
    send(
        "started",
        id,
        json -> {
          json.writeStringField("jobId", name);
          json.writeNumberField("rankCount", placement.size());
          List<String> hosts = placement.hosts().stream().map(Placement.Stop::name).toList();
          Json.strings(json, "hosts", hosts);
        });
  }

  void inputWanted(long id, long offset) {
    send("input-wanted", id, json -> json.writeNumberField("offset", offset));
  }

  void notice(long id, String message) {
    send("notice", id, json -> json.writeStringField("message", message));
  }

  /** {@code spawned} is 0 for the submitted job itself. */
  void output(long id, int spawned, Output output, Runnable consumed) {
    Json.Fields fields =
        json -> {
          if (spawned != 0) {
            json.writeNumberField("job", spawned);
          }
          json.writeNumberField("rank", output.rank());
          json.writeStringField("stream", output.stream().toString());
          Json.bytes(json, output.bytes());
        };
    write(message("output", withId(id, fields)), consumed);
  }

  void data(long id, int rank, byte[] bytes, Runnable consumed) {
    Json.Fields fields =
        json -> {
          json.writeNumberField("rank", rank);
          Json.bytes(json, bytes);
        };
    write(message("data", withId(id, fields)), consumed);
  }

  void restart(long id, JobResult failed) {
    send("restart", id, json -> writeResult(failed, json));
  }

  void result(long id, JobResult result) {
    send("result", id, json -> writeResult(result, json));
  }

  private static void writeResult(JobResult result, JsonGenerator json) throws IOException {
    json.writeNumberField("status", result.status());
    if (result.failure().isPresent()) {
      json.writeStringField("message", result.message().orElseThrow());
    }
    if (result.failure().orElse(null) instanceof Failure.OfRank failure) {
      json.writeNumberField("rank", failure.rank());
      json.writeStringField("host", failure.host());
      Json.strings(json, "lastLines", result.lastWords());
    }
    if (result.failure().orElse(null) instanceof Failure.Aborted) {
      json.writeBooleanField("aborted", true);
    }
    if (result.outputAbandoned()) {
      json.writeBooleanField("outputDropped", true);
    }
  }

  private void send(String type, long id, Json.Fields fields) {
    send(type, withId(id, fields));
  }

  private void send(String type, Json.Fields fields) {
    write(message(type, fields), reserve());
  }

  private static Json.Fields withId(long id, Json.Fields rest) {
    return json -> {
      json.writeNumberField("id", id);
      rest.write(json);
    };
  }

  private static Consumer<ByteWriter> message(String type, Json.Fields rest) {
    return out ->
        Json.append(
            out,
            json -> {
              json.writeStringField("type", type);
              rest.write(json);
            });
  }

  private void write(Consumer<ByteWriter> text, Runnable then) {
    streams.write(text, new OutputWriter.Completion(writeFailure::complete, then));
  }

  private synchronized void count(int change) {
    unwritten += change;
    if (unwritten == MAX_UNWRITTEN - 1) {
      notifyAll();
    }
  }
}
