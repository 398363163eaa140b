package dev.convene.cli.format;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.LineTag;
import dev.convene.runtime.client.console.OutputFormat;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Output;
import java.util.Base64;

/**
 * A job as one XML document, with the elements of Open MPI's. A line that XML cannot hold, such as
 * one with a control byte, is given in base64.
 */
public final class XmlOutput implements OutputFormat {
  @Override
  public void begin(ByteWriter out) {
    out.text("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<mpirun>\n");
  }

  @Override
  public void line(LineTag lineTag, Output line, ByteWriter out) {
    String time = lineTag.stamp().map(stamp -> " time=\"" + stamp + "\"").orElse("");
    out.text("<" + line.stream() + rankAttributes(lineTag.job(), line.rank()) + time);
    String text = RawText.decode(line.bytes());
    if (text.codePoints().allMatch(XmlOutput::isAllowed)) {
      out.text(">" + escape(text));
    } else {
      out.text(" encoding=\"base64\">").bytes(Base64.getEncoder().encode(line.bytes()));
    }
    out.text("</" + line.stream() + ">\n");
  }

  @Override
  public void exited(int job, int rank, Exit exit, ByteWriter out) {
    String status = " status=\"" + exit.status() + "\" signal=\"" + exit.signal() + "\"";
    out.text("<exit" + rankAttributes(job, rank) + status + "/>\n");
  }

  @Override
  public void end(JobResult result, ByteWriter out) {
    out.text(element("end", result) + "</mpirun>\n");
  }

  @Override
  public void restarting(JobResult failed, ByteWriter out) {
    out.text(element("restart", failed));
  }

  private static String element(String name, JobResult result) {
    String message = escape(result.message().orElse(""));
    return "<%s status=\"%d\">%s</%1$s>\n".formatted(name, result.status(), message);
  }

  private static boolean isAllowed(int c) {
    return c == '\t'
        || c == '\n'
        || c == '\r'
        || (c >= ' ' && c < 0xd800)
        || (c >= 0xe000 && c < 0xfffe)
        || c >= 0x10000;
  }

  private static String escape(String text) {
    StringBuilder escaped = new StringBuilder();
    for (int c : text.codePoints().toArray()) {
      switch (c) {
        case '&' -> escaped.append("&amp;");
        case '<' -> escaped.append("&lt;");
        case '>' -> escaped.append("&gt;");
        case '\n', '\r' -> escaped.append("&#").append(c).append(';');
        default -> escaped.appendCodePoint(isAllowed(c) ? c : 0xfffd);
      }
    }
    return escaped.toString();
  }

  private static String rankAttributes(int job, int rank) {
    return (job == 0 ? "" : " job=\"" + job + "\"") + " rank=\"" + rank + "\"";
  }
}
