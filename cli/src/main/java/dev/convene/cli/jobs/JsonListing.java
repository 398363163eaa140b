package dev.convene.cli.jobs;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.buffer.NodeStats;
import dev.convene.buffer.NodeStats.Disk;
import dev.convene.buffer.NodeStats.Interface;
import dev.convene.buffer.ProcessStats;
import dev.convene.cli.format.Json;
import dev.convene.runtime.core.inspect.Diagnosis;
import dev.convene.runtime.core.inspect.EarlyFinalize;
import dev.convene.runtime.core.inspect.Inspection;
import dev.convene.runtime.core.inspect.RankGpu;
import dev.convene.runtime.core.inspect.StackFrame;
import dev.convene.runtime.core.inspect.StackTree;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.RankSet;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.DoubleStream;

/** Prints each listing as one JSON object. A field has the same meaning in all of them. */
final class JsonListing implements Listing {
  @Override
  public void jobs(List<FoundJob> jobs) throws JobException {
    Json.print(out -> Json.objects(out, "jobs", jobs, job -> job(job, out)));
  }

  @Override
  public void ranks(String job, List<Inspection.Rank> ranks) throws JobException {
    printForJob(job, out -> Json.objects(out, "ranks", ranks, rank -> rank(rank, out)));
  }

  @Override
  public void diagnosis(String job, Diagnosis diagnosis, Optional<List<StackTree>> trees)
      throws JobException {
    printForJob(
        job,
        out -> {
          Json.objects(out, "groups", diagnosis.groups(), group -> group(group, out));
          if (diagnosis.earlyFinalize().isPresent()) {
            earlyFinalize(diagnosis.earlyFinalize().get(), out);
          }
          if (trees.isPresent()) {
            Json.objects(out, "stacks", trees.get(), tree -> tree(tree, out));
          }
        });
  }

  @Override
  public void stats(String job, JobStats jobStats) throws JobException {
    printForJob(
        job,
        out -> {
          Json.objects(out, "ranks", jobStats.ranks(), rank -> process(rank, out));
          Json.objects(out, "hosts", jobStats.hosts(), host -> host(host, out));
        });
  }

  private static void printForJob(String job, Json.Fields rest) throws JobException {
    Json.print(
        out -> {
          out.writeStringField("jobId", job);
          rest.write(out);
        });
  }

  private static void job(FoundJob job, JsonGenerator out) throws IOException {
    out.writeStringField("jobId", job.id());
    if (job.name().isPresent()) {
      out.writeStringField("name", job.name().get());
    }
    out.writeStringField("state", job.state());
    out.writeNumberField("rankCount", job.status().ranks());
    out.writeNumberField("hostCount", job.status().hosts());
    out.writeNumberField("seconds", BigDecimal.valueOf(job.status().age().toMillis(), 3));
    Json.strings(out, "command", job.status().command());
  }

  private static void rank(Inspection.Rank rank, JsonGenerator out) throws IOException {
    out.writeNumberField("rank", rank.rank());
    out.writeStringField("host", rank.host());
    out.writeNumberField("pid", rank.pid());
    out.writeStringField("state", rank.state().toString());
    out.writeStringField("waits", rank.waitsFor());
    Json.objects(out, "gpus", rank.gpus(), gpu -> gpu(gpu, out));
  }

  private static void gpu(RankGpu own, JsonGenerator out) throws IOException {
    out.writeNumberField("index", own.gpu().index());
    out.writeStringField("pci", own.gpu().location().pci());
    ifKnown("usePercent", own.load().percent(), out);
    ifKnown("memoryUsedMiB", own.load().usedMebibytes(), out);
    ifKnown("memoryMiB", own.load().totalMebibytes(), out);
  }

  private static void ifKnown(String name, OptionalInt number, JsonGenerator out)
      throws IOException {
    if (number.isPresent()) {
      out.writeNumberField(name, number.getAsInt());
    }
  }

  private static void group(Diagnosis.Group group, JsonGenerator out) throws IOException {
    Inspection.Place place = group.place().orElse(new Inspection.Place("", List.of(), "", ""));
    rankList("ranks", group.ranks(), out);
    Json.strings(out, "hosts", group.hosts());
    out.writeStringField("state", group.state().toString());
    out.writeStringField("waits", group.waitsFor());
    out.writeStringField("call", place.call());
    Json.strings(
        out,
        "callers",
        place.callers().stream()
            .map(frame -> frame.line() == 0 ? frame.function() : frame.source())
            .toList());
    out.writeStringField("problem", place.problem());
    out.writeStringField("advice", place.advice());
    Json.objects(out, "frames", place.callers(), frame -> frame(frame, out));
  }

  private static void earlyFinalize(EarlyFinalize early, JsonGenerator out) throws IOException {
    out.writeObjectFieldStart("finalizing");
    rankList("ranks", early.ranks(), out);
    rankList("awaited", early.awaited(), out);
    out.writeNumberField("rank", early.quoted());
    Json.strings(out, "lastLines", early.stderrTail());
    out.writeEndObject();
  }

  private static void tree(StackTree tree, JsonGenerator out) throws IOException {
    rankList("ranks", tree.ranks(), out);
    Json.objects(out, "frames", tree.frames(), frame -> frame(frame, out));
    Json.objects(out, "branches", tree.branches(), branch -> tree(branch, out));
  }

  private static void frame(StackFrame frame, JsonGenerator out) throws IOException {
    out.writeStringField("function", frame.function());
    out.writeStringField("file", frame.file());
    out.writeNumberField("line", frame.line());
    out.writeStringField("module", frame.module());
  }

  private static void rankList(String name, RankSet ranks, JsonGenerator out) throws IOException {
    Json.numbers(out, name, ranks.stream().boxed().toList());
  }

  private static void process(JobStats.Rank rank, JsonGenerator out) throws IOException {
    ProcessStats stats = rank.stats();
    rank(rank.rank(), out);
    out.writeStringField("processName", stats.command());
    out.writeStringField("processState", String.valueOf(stats.state()));
    out.writeNumberField("cpuPercent", rank.cpuPercent());
    out.writeNumberField("cpuSeconds", rank.cpuSeconds());
    out.writeNumberField("priority", stats.priority());
    out.writeNumberField("threads", stats.threads());
    out.writeNumberField("cpu", stats.processor());
    out.writeNumberField("pssMiB", stats.proportionalSetSize());
    out.writeNumberField("rssMiB", stats.residentSetSize());
    out.writeNumberField("virtualMiB", stats.virtualSize());
    out.writeNumberField("peakVirtualMiB", stats.peakVirtualSize());
  }

  private static void host(JobStats.Host host, JsonGenerator out) throws IOException {
    NodeStats stats = host.stats();
    double[] loads =
        DoubleStream.of(stats.load1(), stats.load5(), stats.load15())
            .map(load -> Math.round(100 * load) / 100.0)
            .toArray();
    out.writeStringField("host", host.name());
    out.writeFieldName("load");
    out.writeArray(loads, 0, loads.length);
    out.writeNumberField("memoryMiB", stats.totalMemory());
    out.writeNumberField("memoryUsedMiB", host.memoryUsed());
    out.writeNumberField("swapMiB", stats.swapTotal());
    out.writeNumberField("swapUsedMiB", host.swapUsed());
    Json.objects(out, "disks", host.disks(), disk -> disk(disk, out));
    Json.objects(out, "interfaces", host.interfaces(), each -> network(each, out));
  }

  private static void disk(JobStats.Device<Disk> disk, JsonGenerator out) throws IOException {
    out.writeStringField("disk", disk.name());
    out.writeNumberField("bytesReadPerSecond", disk.rate(JobStats::bytesRead));
    out.writeNumberField("bytesWrittenPerSecond", disk.rate(JobStats::bytesWritten));
    out.writeNumberField("readsPerSecond", disk.rate(Disk::reads));
    out.writeNumberField("writesPerSecond", disk.rate(Disk::writes));
    out.writeNumberField("millisBusyPerSecond", disk.rate(Disk::millisBusy));
  }

  private static void network(JobStats.Device<Interface> each, JsonGenerator out)
      throws IOException {
    out.writeStringField("interface", each.name());
    out.writeNumberField("bytesReceivedPerSecond", each.rate(Interface::bytesReceived));
    out.writeNumberField("bytesSentPerSecond", each.rate(Interface::bytesSent));
    out.writeNumberField("packetsReceivedPerSecond", each.rate(Interface::packetsReceived));
    out.writeNumberField("packetsSentPerSecond", each.rate(Interface::packetsSent));
    out.writeNumberField("receiveErrorsPerSecond", each.rate(Interface::receiveErrors));
    out.writeNumberField("sendErrorsPerSecond", each.rate(Interface::sendErrors));
  }
}
