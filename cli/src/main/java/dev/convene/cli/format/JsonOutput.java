package dev.convene.cli.format;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.LineTag;
import dev.convene.runtime.client.console.OutputFormat;
import dev.convene.runtime.client.console.Timestamps;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.text.Newlines;
import java.io.IOException;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.Optional;

/**
 * A job as JSON Lines: its output line by line, each rank's exit, and its end. A line that is not
 * UTF-8 is given in base64.
 */
public final class JsonOutput implements OutputFormat {
  @Override
  public void output(LineTag lineTag, Output output, ByteWriter out) {
    byte[] bytes = output.bytes();
    for (int from = 0, to; from < bytes.length; from = to) {
      to = Newlines.lineEnd(bytes, from);
      byte[] line = Arrays.copyOfRange(bytes, from, to);
      Json.append(out, json -> write(lineTag, output, line, json));
    }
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
  public void end(JobResult result, ByteWriter out) {
    Json.append(
        out,
        json -> {
          json.writeStringField("type", "end");
          json.writeNumberField("status", result.status());
          if (result.failure().isPresent()) {
            json.writeStringField("message", result.failure().get().message());
          }
        });
  }

  private static void write(LineTag lineTag, Output output, byte[] line, JsonGenerator json)
      throws IOException {
    Optional<OffsetDateTime> stamp = lineTag.stamp();
    json.writeStringField("type", "output");
    writeRank(lineTag.job(), output.rank(), json);
    json.writeStringField("stream", output.stream().toString());
    if (stamp.isPresent()) {
      json.writeStringField("time", Timestamps.format(stamp.get()));
    }
    String text = RawText.decode(line);
    if (text.codePoints().anyMatch(RawText::isStrayByte)) {
      json.writeBinaryField("base64", line);
    } else {
      json.writeStringField("text", text);
    }
  }

  private static void writeRank(int job, int rank, JsonGenerator json) throws IOException {
    if (job != 0) {
      json.writeNumberField("job", job);
    }
    json.writeNumberField("rank", rank);
  }
}
