package dev.convene.cli.jobs;

import static java.util.stream.Collectors.joining;

import dev.convene.buffer.NodeStats.Interface;
import dev.convene.buffer.ProcessStats;
import dev.convene.cli.format.Table;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.core.inspect.Diagnosis;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.RankGpu;
import dev.convene.runtime.core.inspect.StackTree;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.Commands;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** Prints listings as tables and sentences. */
final class TextListing implements Listing {
  private static final int MEBIBYTE = 1 << 20;

  @Override
  public void jobs(List<FoundJob> jobs) throws JobException {
    boolean named = jobs.stream().anyMatch(job -> job.name().isPresent());
    List<String> headings =
        new ArrayList<>(List.of("JOB", "STATE", "RANKS", "HOSTS", "TIME", "COMMAND"));
    // It stands before the command, so that the other columns keep their numbers.
    int nameColumn = headings.indexOf("COMMAND");
    if (named) {
      headings.add(nameColumn, "NAME");
    }
    Table table = new Table(headings.toArray(String[]::new));
    for (FoundJob job : jobs) {
      List<Object> cells =
          new ArrayList<>(
              List.of(
                  job.id(),
                  job.state(),
                  job.status().ranks(),
                  job.status().hosts(),
                  Table.time(job.status().age()),
                  Commands.format(job.status().command())));
      if (named) {
        cells.add(nameColumn, job.name().orElse("-"));
      }
      table.add(cells.toArray());
    }
    StandardStreams.print(table.toString());
  }

  @Override
  public void ranks(String job, List<Inspection.Rank> ranks) throws JobException {
    Table table = new Table("RANK", "HOST", "PID", "STATE", "WAITS");
    for (Inspection.Rank rank : ranks) {
      table.add(
          rank.rank(),
          rank.host(),
          rank.pid() == 0 ? "-" : rank.pid(),
          rank.state(),
          rank.waitsFor().isEmpty() ? "-" : rank.waitsFor());
    }
    StandardStreams.print(table.toString());
  }

  @Override
  public void diagnosis(String job, Diagnosis diagnosis, Optional<List<StackTree>> trees)
      throws JobException {
    List<String> lines = new ArrayList<>(diagnosis.lines());
    for (StackTree tree : trees.orElse(List.of())) {
      lines.add("");
      lines.addAll(tree.lines());
    }
    StandardStreams.print(String.join("\n", lines) + "\n");
  }

  @Override
  public void stats(String job, JobStats jobStats) throws JobException {
    StandardStreams.print(statsText(job, jobStats));
  }

  static String statsText(String job, JobStats jobStats) {
    String ranks = jobStats.ranks().size() + " of " + Table.count(jobStats.size(), "rank");
    String hosts = Table.count(jobStats.hosts().size(), "host");
    return "job %s: %s running on %s; sizes in MiB, rates in MiB/s\n\n%s\n%s"
        .formatted(job, ranks, hosts, hosts(jobStats.hosts()), processes(jobStats.ranks()));
  }

  private static Table hosts(List<JobStats.Host> hosts) {
    Table table =
        new Table(
            "HOST", "LOAD", "USED", "MEMORY", "SWAPPED", "DISKS READ/WRITE", "INTERFACES IN/OUT");
    for (JobStats.Host host : hosts) {
      table.add(
          host.name(),
          decimal(host.stats().load1()),
          Math.round(host.memoryUsed()),
          Math.round(host.stats().totalMemory()),
          Math.round(host.swapUsed()),
          host.disks().isEmpty()
              ? "-"
              : rates(host.disks(), JobStats::bytesRead, JobStats::bytesWritten),
          rates(host.interfaces(), Interface::bytesReceived, Interface::bytesSent));
    }
    return table;
  }

  private static Table processes(List<JobStats.Rank> ranks) {
    boolean gpus = ranks.stream().anyMatch(rank -> !rank.rank().gpus().isEmpty());
    List<String> headings =
        new ArrayList<>(
            List.of(
                "RANK", "HOST", "PID", "S", "%CPU", "TIME", "PRI", "THR", "CPU", "PSS", "RSS",
                "VIRT", "PEAK", "COMMAND"));
    // These stand far to the left, since a narrow terminal cuts the lines.
    int gpuColumn = headings.indexOf("TIME");
    if (gpus) {
      headings.addAll(gpuColumn, List.of("GPU", "%GPU", "GPUMEM"));
    }
    Table table = new Table(headings.toArray(String[]::new));
    for (JobStats.Rank rank : ranks) {
      ProcessStats stats = rank.stats();
      List<Object> cells =
          new ArrayList<>(
              List.of(
                  stats.rank(),
                  rank.rank().host(),
                  stats.pid(),
                  stats.state(),
                  decimal(rank.cpuPercent()),
                  Table.time(Duration.ofSeconds(stats.time().seconds())),
                  stats.priority(),
                  stats.threads(),
                  stats.processor(),
                  Math.round(stats.proportionalSetSize()),
                  Math.round(stats.residentSetSize()),
                  Math.round(stats.virtualSize()),
                  Math.round(stats.peakVirtualSize()),
                  stats.command()));
      if (gpus) {
        cells.addAll(gpuColumn, gpuCells(rank.rank().gpus()));
      }
      table.add(cells.toArray());
    }
    return table;
  }

  private static List<String> gpuCells(List<RankGpu> gpus) {
    return List.of(
        each(gpus, own -> OptionalInt.of(own.gpu().index())),
        each(gpus, own -> own.load().percent()),
        each(gpus, own -> own.load().usedMebibytes()));
  }

  /** A figure of each of a rank's GPUs, with commas between them. */
  private static String each(List<RankGpu> gpus, Function<RankGpu, OptionalInt> figure) {
    return gpus.isEmpty()
        ? "-"
        : gpus.stream()
            .map(figure)
            .map(number -> number.isPresent() ? String.valueOf(number.getAsInt()) : "-")
            .collect(joining(","));
  }

  private static <T> String rates(
      List<JobStats.Device<T>> devices, ToLongFunction<T> in, ToLongFunction<T> out) {
    return devices.stream()
        .map(
            each ->
                each.name()
                    + " "
                    + decimal(each.rate(in) / MEBIBYTE)
                    + "/"
                    + decimal(each.rate(out) / MEBIBYTE))
        .collect(joining(", "));
  }

  private static String decimal(double value) {
    return String.valueOf(Math.round(10 * value) / 10.0);
  }
}
