package dev.convene.cli.format;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.client.console.LineTag;
import dev.convene.runtime.client.console.OutputFormat;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import java.io.IOException;

/**
 * A job as JSON Lines: its output line by line, each rank's exit, and its end. A line that is not
 * UTF-8 is given in base64.
 */
public final class JsonOutput implements OutputFormat {
  @Override
  public void line(LineTag lineTag, Output line, ByteWriter out) {
    Json.append(out, json -> write(lineTag, line, json));
  }

  @Override
  public void exited(int job, int rank, Exit exit, ByteWriter out) {
    Json.append(
        out,
        json -> {
          json.writeStringField("type", "exit");
          writeRank(job, rank, json);
          json.writeNumberField("status", exit.status());
          json.writeNumberField("signal", exit.signal());
        });
  }

  @Override
  public void restarting(JobResult failed, ByteWriter out) {
    result("restart", failed, out);
  }

  @Override
  public void end(JobResult result, ByteWriter out) {
    result("end", result, out);
  }

  private static void result(String type, JobResult result, ByteWriter out) {
    Json.append(
        out,
        json -> {
          json.writeStringField("type", type);
          json.writeNumberField("status", result.status());
          if (result.failure().isPresent()) {
            json.writeStringField("message", result.message().orElseThrow());
          }
        });
  }

  private static void write(LineTag lineTag, Output output, JsonGenerator json) throws IOException {

    json.writeStringField("type", "output");
    writeRank(lineTag.job(), output.rank(), json);
    json.writeStringField("stream", output.stream().toString());
    if (lineTag.stamp().isPresent()) {
      json.writeStringField("time", lineTag.stamp().get());
    }
    Json.bytes(json, output.bytes());
  }

  private static void writeRank(int job, int rank, JsonGenerator json) throws IOException {
    if (job != 0) {
      json.writeNumberField("job", job);
    }
    json.writeNumberField("rank", rank);
  }
}
