package dev.convene.cli.serve;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.cli.options.CommandLine;
import dev.convene.fuzz.FuzzTarget;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.main.Caller;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.SequenceInputStream;
import java.util.List;
import java.util.Map;

/** The input of {@code pool serve}, up to the jobs. No input may spoil the line that follows it. */
public final class ServeRequests implements FuzzTarget {
  private static final byte[] LAST = "\n{\"type\":\"cancel\",\"id\":77}\n".getBytes(UTF_8);

  @Override
  public List<byte[]> seeds() {
    return List.of(
        """
        {"type":"submit","id":1,"words":["-n","2","-x","A=\\udcff","a",":","-n","1","b"]}
        {"type":"submit","id":2,"words":["-l"],"command":["c",":"],"stdin":"all","marker":"12345678"}
        {"type":"submit","id":3,"command":["é"],"stdin":0}
        """
            .getBytes(UTF_8),
        """
        {"type":"input","id":2,"base64":"AAEC"}\r
        {"type":"input","id":3,"text":"a\\n"}

        {"id":9007199254740991,"type":"cancel"}
        {"type":"status"}
        """
            .getBytes(UTF_8));
  }

  @Override
  public boolean read(byte[] input) throws IOException {
    Caller caller =
        new Caller(List.of(), Map.of(), new int[0], "/nowhere", "own", Limits.NONE, name -> input);
    RequestReader reader =
        new RequestReader(
            new SequenceInputStream(
                new ByteArrayInputStream(input), new ByteArrayInputStream(LAST)));
    boolean accepted = true;
    Request last = null;
    for (Request request; (request = reader.next()) != null; last = request) {
      accepted &= !(request instanceof Request.Bad);
      try {
        if (request instanceof Request.Submit submit) {
          Session.parse(CommandLine.parse(caller, List.of("pool", "serve")), submit, warning -> {});
        }
      } catch (JobException refusal) {
        accepted = false;
      }
    }
    if (!new Request.Cancel(77).equals(last)) {
      throw new AssertionError("the last line was read as " + last);
    }
    return accepted;
  }
}
