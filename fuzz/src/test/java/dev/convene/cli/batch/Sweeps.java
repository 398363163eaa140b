package dev.convene.cli.batch;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.options.CommandLine;
import dev.convene.fuzz.FuzzTarget;
import dev.convene.runtime.client.batch.Axis;
import dev.convene.runtime.client.batch.BatchJob;
import dev.convene.runtime.client.batch.Combination;
import dev.convene.runtime.client.batch.Sweep;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The values of {@code --each} and the table of {@code --params}. If they are taken, each value
 * must reach the program as one argument, and be found again as a resume would look for it.
 */
public record Sweeps(List<byte[]> seeds, Function<byte[], List<String>> options)
    implements FuzzTarget {
  public static Sweeps values() {
    return new Sweeps(
        Stream.of("A=1..100", "A=010..-5..5", "A=0.5..2.00..0.25", "A=x,,-n,:,../y,{A}")
            .map(RawText::encode)
            .toList(),
        input -> List.of("--each", RawText.decode(input)));
  }

  public static Sweeps tables() {
    return new Sweeps(
        List.of(
            "A,b\r\n1,\"x,\"\"y\n\"\r\n,\r\n-n, :\r\n".getBytes(UTF_8),
            "\uFEFFsep=;\n;A;b;\n0;1,5;2;\n".getBytes(UTF_8),
            "A\tb\n1\t\n1\t\"2\"\n".getBytes(UTF_16)),
        input -> List.of("--params", "table"));
  }

  @Override
  public boolean read(byte[] input) {
    Caller caller =
        new Caller(List.of(), Map.of(), new int[0], "/nowhere", "own", Limits.NONE, name -> input);
    List<String> words =
        Stream.concat(Stream.of("batch", "f"), options.apply(input).stream()).toList();
    try {
      CommandLine batch = CommandLine.parse(caller, words);
      Sweep sweep = SweepOptions.of(batch, warning -> {});
      Axis axis = sweep.axes().getFirst();
      var line = new TextFile.Line("f", 1, List.of("p", "{" + axis.names().getFirst() + "}"));
      for (long row : sweep.samples()) {
        Combination values = sweep.combination(row, sweep.namesFor(line.words()));
        List<App> apps =
            new JobParser(batch).parse(new BatchJob(line, values, 1), _ -> {}).spec().apps();
        if (apps.size() != 1
            || !apps.getFirst().command().equals(List.of("p", axis.value(row, 0)))
            || axis.find(values.values()) != values.first()) {
          throw new AssertionError("row " + row + " has become " + apps);
        }
      }
      return true;
    } catch (JobException refusal) {
      return false;
    }
  }
}
