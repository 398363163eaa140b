package dev.convene.cli.batch;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.cli.options.CommandLine;
import dev.convene.fuzz.FuzzTarget;
import dev.convene.runtime.client.batch.Sweep;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.main.Caller;
import java.util.List;
import java.util.Map;

/** A batch file, as far as it is read before its first job. */
public final class BatchFiles implements FuzzTarget {
  private static final String SAMPLE =
      "# a sweep\r\n-n 2 ./x 'a b' \"c\\\"\" # two\n\n-n 1 -x A=1 \\\n  y : -n 1 z\nmpirun x > out\n";

  @Override
  public List<byte[]> seeds() {
    return List.of(SAMPLE.getBytes(UTF_8), SAMPLE.getBytes(UTF_16));
  }

  @Override
  public boolean read(byte[] input) {
    Caller caller =
        new Caller(List.of(), Map.of(), new int[0], "/nowhere", "own", Limits.NONE, name -> input);
    try {
      new BatchFileChecker(CommandLine.parse(caller, List.of("batch", "f")), Sweep.NONE)
          .check("f", input, warning -> {});
      return true;
    } catch (JobException refusal) {
      return false;
    }
  }
}
