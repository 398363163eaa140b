package dev.convene.cli.launch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.cli.options.CommandLine;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.main.DryRun;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hardware.Location;
import dev.convene.runtime.plan.hardware.Vendor;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;
import java.util.stream.IntStream;

/**
 * A user's variables and files, on a host named {@code own} of two packages, each with two cores of
 * two threads.
 */
final class Shell {
  final Map<String, String> variables = new TreeMap<>();
  final Map<String, byte[]> files = new HashMap<>();
  final List<String> warnings = new ArrayList<>();
  int packages = 2;

  /** The GPUs, each given by the package that it is near. With any, each package is a NUMA node. */
  List<Integer> gpus = List.of();

  Vendor vendor = Vendor.NVIDIA;

  Shell file(String name, String text) {
    files.put(name, text.getBytes(UTF_8));
    return this;
  }

  /** Reads a line as a shell would, with the variables that stand at its start. */
  ParsedJob parse(String line) throws JobException {
    List<String> words = new ArrayList<>(TextFile.words(line));
    while (words.getFirst().matches("\\w+=.*")) {
      String[] pair = words.removeFirst().split("=", 2);
      variables.put(pair[0], pair[1]);
    }
    return ParsedJob.of(commandLine(words), warnings::add);
  }

  CommandLine commandLine(List<String> words) throws JobException {
    Caller caller =
        new Caller(words, variables, new int[0], "/home", "own", Limits.NONE, this::read);
    return CommandLine.parse(caller, words);
  }

  DryRun plan(ParsedJob job) throws JobException {
    List<Gpu> found = new ArrayList<>();
    for (int near : gpus) {
      var location =
          new Location("0000:0" + found.size() + ":00.0", OptionalInt.of(near), parts(4).get(near));
      found.add(Gpu.numbered(vendor, found.size(), "", location, ""));
    }
    DryRun.Machine machine =
        new DryRun.Machine(
            Map.of(
                Level.CORE,
                parts(2),
                Level.PACKAGE,
                parts(4),
                Level.NUMA,
                parts(gpus.isEmpty() ? 4 * packages : 4)),
            parts(4 * packages).getFirst(),
            new Hardware(found, "described", List.of(), List.of(), 8L << 30));
    return DryRun.of(job.spec(), job.cluster(), Optional.of(machine), variables);
  }

  /**
   * The host of each rank, with its CPUs after a colon if it is bound, and each of its GPUs after a
   * plus.
   */
  String places(String line) throws JobException {
    ParsedJob job = parse(line);
    DryRun dryRun = plan(job);
    return IntStream.range(0, dryRun.placement().size())
        .mapToObj(
            rank ->
                (job.cluster().hosts().isEmpty() ? "own" : dryRun.placement().hostNameOf(rank))
                    + (dryRun.cpus().get(rank).isEmpty() ? "" : ":" + dryRun.cpus().get(rank))
                    + dryRun.gpus().get(rank).stream()
                        .map(gpu -> "+" + gpu.index())
                        .collect(joining()))
        .collect(joining(" "));
  }

  void assertRefuses(String line, String... parts) {
    assertThatThrownBy(() -> places(line))
        .isInstanceOf(JobException.class)
        .hasMessageContainingAll(parts);
  }

  private List<CpuSet> parts(int threads) {
    return IntStream.range(0, 4 * packages / threads)
        .mapToObj(
            part ->
                CpuSet.of(IntStream.range(part * threads, (part + 1) * threads).boxed().toList()))
        .toList();
  }

  private byte[] read(String name) throws JobException {
    byte[] bytes = files.get(name);
    if (bytes == null) {
      throw new JobException("no file " + name);
    }
    return bytes;
  }
}
