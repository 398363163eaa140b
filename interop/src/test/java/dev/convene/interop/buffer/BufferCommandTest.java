package dev.convene.interop.buffer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.buffer.Buffer;
import dev.convene.buffer.EnvironmentVariable;
import dev.convene.buffer.Format;
import dev.convene.buffer.KeyedValue;
import dev.convene.buffer.NodeStats;
import dev.convene.buffer.ProcessName;
import dev.convene.buffer.ProcessStats;
import dev.convene.buffer.Timeval;
import dev.convene.buffer.Types;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Sandboxed
class BufferCommandTest {
  @Test
  void printsEachKindOfValue(Sandbox sandbox) throws IOException {
    Timeval time = new Timeval(1, 2);
    Buffer buffer =
        new Buffer(Format.DESCRIBED)
            .packArray(Types.INT32, new int[] {1, -2})
            .pack(Types.UINT64, -1L)
            .packArray(Types.BOOL, new boolean[0])
            .packArray(Types.FLOAT, new float[] {0.1f, 1e-7f, Float.NEGATIVE_INFINITY, Float.NaN})
            .packAll(Types.STRING, Arrays.asList(null, "é😀\n", "\udcff"))
            .pack(Types.BUFFER, new Buffer(Format.DESCRIBED).pack(Types.NULL, null))
            .pack(Types.NAME, new ProcessName(-1, 2))
            .pack(Types.ENVAR, new EnvironmentVariable("PATH", "/bin", ':'))
            .pack(Types.VALUE, new KeyedValue<>("k", Types.BYTE_OBJECT, new byte[] {0, -1}))
            .pack(
                Types.PSTAT,
                new ProcessStats(
                    "n",
                    1,
                    2,
                    "c",
                    'R',
                    time,
                    3,
                    (short) 4,
                    5,
                    6,
                    7,
                    8,
                    (short) 9,
                    new Timeval(10, 11)))
            .pack(
                Types.NODE_STAT,
                new NodeStats(
                    1,
                    2,
                    3,
                    4,
                    5,
                    6,
                    7,
                    8,
                    9,
                    10,
                    11,
                    time,
                    List.of(new NodeStats.Disk("sda", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11)),
                    List.of(new NodeStats.Interface("lo", 1, 2, 3, 4, 5, 6))));
    Files.write(sandbox.file("in"), buffer.unload());

    assertThat(sandbox.convene("buffer in").run().expect(0).stdout())
        .isEqualTo(
            """
            {"type": "INT32", "values": [1, -2]}
            {"type": "UINT64", "values": [18446744073709551615]}
            {"type": "BOOL", "values": []}
            {"type": "FLOAT", "values": [0.1, 1.0E-7, "-inf", "nan"]}
            {"type": "STRING", "values": [null, "é😀\\n", "\\uDCFF"]}
            {"type": "BUFFER", "values": ["09000000011600"]}
            {"type": "NAME", "values": [{"jobid": 4294967295, "vpid": 2}]}
            {"type": "ENVAR", "values": [{"name": "PATH", "value": "/bin", "separator": 58}]}
            {"type": "VALUE", "values": [{"key": "k", "type": "BYTE_OBJECT", "data": "00ff"}]}
            {"type": "PSTAT", "values": [{"node": "n", "rank": 1, "pid": 2, "cmd": "c", \
            "state": "R", "time": {"sec": 1, "usec": 2}, "priority": 3, "num_threads": 4, \
            "pss": 5.0, "vsize": 6.0, "rss": 7.0, "peak_vsize": 8.0, "processor": 9, \
            "sample_time": {"sec": 10, "usec": 11}}]}
            {"type": "NODE_STAT", "values": [{"la": 1.0, "la5": 2.0, "la15": 3.0, \
            "total_mem": 4.0, "free_mem": 5.0, "buffers": 6.0, "cached": 7.0, "swap_cached": 8.0, \
            "swap_total": 9.0, "swap_free": 10.0, "mapped": 11.0, \
            "sample_time": {"sec": 1, "usec": 2}, \
            "disks": [{"name": "sda", "counters": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]}], \
            "nets": [{"name": "lo", "counters": [1, 2, 3, 4, 5, 6]}]}]}
            """);
  }

  @ParameterizedTest
  @ValueSource(strings = {"described", "non-described"})
  void readsAllThatTheCLibraryWroteFromStdin(String mode, Sandbox sandbox) throws IOException {
    List<String[]> vectors =
        Files.readAllLines(Checkout.ROOT.resolve("buffer/src/test/resources/dss-vectors.tsv"))
            .stream()
            .map(line -> line.split("\t"))
            .filter(cells -> cells[0].equals(mode))
            .toList();
    write(sandbox, "in", vectors.stream().map(cells -> cells[5]).collect(Collectors.joining()));
    List<String> types = vectors.stream().map(cells -> cells[1]).toList();
    String option = mode.equals("described") ? "" : "--types " + String.join(",", types);

    Outcome printed = sandbox.shell("cat in | convene buffer " + option + " -").run().expect(0);

    assertThat(printed.lines())
        .map(line -> line.replaceFirst("\\{\"type\": \"(\\w+)\", \"values\": \\[.*]}", "OPAL_$1"))
        .hasSize(217)
        .isEqualTo(types);
  }

  @Test
  void anItemMayBeLongerThanOneRead(Sandbox sandbox) throws IOException {
    int[] numbers = IntStream.range(0, 300_000).toArray();
    Buffer buffer = new Buffer(Format.DESCRIBED).packArray(Types.INT32, numbers);
    Files.write(sandbox.file("in"), buffer.append(buffer).unload());
    String line = "{\"type\": \"INT32\", \"values\": " + Arrays.toString(numbers) + "}";

    assertThat(sandbox.convene("buffer in").run().expect(0).lines()).containsExactly(line, line);
    assertThat(sandbox.shell("convene buffer in | head -c 1").run().expect(141).stderr()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          cut                      | 1 | cut: item 2: cannot unpack INT8 at byte 13: a count of 2 needs 2 bytes
          plain                    | 0 | non-described buffer, list its items with --types
          --types INT8 cut         | 0 | described buffer, leave out --types
          --types int8 plain       | 1 | there is more at byte 5 than --types lists
          --types INT8,INT8,INT8 plain | 2 | item 3: cannot unpack INT8 at byte 10
          --types INT33 plain      | 0 | unknown type 'INT33'
          absent                   | 0 | cannot read absent: No such file or directory
          --bogus plain            | 0 | unknown option '--bogus'; see convene buffer --help
          --types INT8,INT8 plain >/dev/full | 0 | cannot write to stdout: No space left on device
          $'caf\\xe9'              | 0 | whose name is not UTF-8
          """)
  void aFailureIsOneLineAfterTheGoodItems(String words, int items, String cause, Sandbox sandbox)
      throws IOException {
    write(sandbox, "cut", "09000000010701" + "09000000020701");
    write(sandbox, "plain", "0000000101" + "0000000101");

    Outcome failed = sandbox.shell("convene buffer " + words).run().expect(125);

    assertThat(failed.lines()).hasSize(items);
    assertThat(failed.stderr()).startsWith("convene: ").contains(cause).hasLineCount(1);
  }

  @Test
  void theExampleSendsItsOwnTypeToTheNextRank(Sandbox sandbox) {
    Outcome job =
        sandbox.convene("-n 2").with(Checkout.ROOT.resolve("examples/Buffers.java")).run();

    assertThat(job.expect(0).lines())
        .containsExactlyInAnyOrder(
            "rank 0 of 2 got [Particle[id=2, charge=-1.602E-19], Particle[id=3, charge=1.602E-19]] from rank 1",
            "rank 1 of 2 got [Particle[id=0, charge=-1.602E-19], Particle[id=1, charge=1.602E-19]] from rank 0");
  }

  private static void write(Sandbox sandbox, String name, String hex) throws IOException {
    Files.write(sandbox.file(name), HexFormat.of().parseHex(hex));
  }
}
