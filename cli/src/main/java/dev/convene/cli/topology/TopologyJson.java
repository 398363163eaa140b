package dev.convene.cli.topology;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.cli.format.Json;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hardware.Location;
import dev.convene.runtime.plan.hardware.NetworkCard;
import dev.convene.runtime.plan.hardware.NumaNode;
import java.io.IOException;
import java.util.Locale;

/**
 * Writes a host's layout as one JSON object. An unknown number is left out, and an unknown text is
 * empty.
 */
record TopologyJson(HostLayout layout) implements Json.Fields {
  private static final int MEBIBYTE = 1 << 20;

  @Override
  public void write(JsonGenerator out) throws IOException {
    Hardware hardware = layout.hardware();
    out.writeStringField("name", layout.name());
    Json.numbers(out, "cpus", layout.machine().cpus().toList());
    memory(hardware.memory(), out);
    parts("packages", Level.PACKAGE, out);
    Json.objects(out, "numaNodes", hardware.numaNodes(), node -> numaNode(node, out));
    parts("l3Caches", Level.L3CACHE, out);
    parts("l2Caches", Level.L2CACHE, out);
    parts("cores", Level.CORE, out);
    Json.objects(out, "gpus", hardware.gpus(), gpu -> gpu(gpu, out));
    out.writeStringField("gpuSource", hardware.gpuSource());
    Json.objects(out, "networkCards", hardware.cards(), card -> card(card, out));
    Json.objects(out, "ranks", layout.ranks(), rank -> rank(rank, out));
  }

  private void parts(String name, Level level, JsonGenerator out) throws IOException {
    Json.objects(out, name, layout.parts(level), part -> Json.numbers(out, "cpus", part.toList()));
  }

  private void numaNode(NumaNode node, JsonGenerator out) throws IOException {
    out.writeNumberField("numaNode", node.number());
    Json.numbers(out, "cpus", node.cpus().and(layout.machine().cpus()).toList());
    memory(node.memory(), out);
  }

  private void gpu(Gpu gpu, JsonGenerator out) throws IOException {
    out.writeNumberField("index", gpu.index());
    out.writeStringField("vendor", gpu.vendor().name().toLowerCase(Locale.ROOT));
    out.writeStringField("id", gpu.id());
    out.writeStringField("uuid", gpu.uuid());
    out.writeStringField("model", gpu.model());
    location(gpu.location(), out);
  }

  private void card(NetworkCard card, JsonGenerator out) throws IOException {
    out.writeStringField("name", card.name());
    out.writeBooleanField("rdma", card.rdma());
    location(card.location(), out);
  }

  private void location(Location location, JsonGenerator out) throws IOException {
    out.writeStringField("pci", location.pci());
    if (location.numa().isPresent()) {
      out.writeNumberField("numaNode", location.numa().getAsInt());
    }
    Json.numbers(out, "cpus", location.cpus().and(layout.machine().cpus()).toList());
  }

  private static void rank(HostLayout.Rank rank, JsonGenerator out) throws IOException {
    out.writeNumberField("rank", rank.number());
    Json.numbers(out, "cpus", rank.cpus().toList());
    Json.objects(
        out,
        "gpus",
        rank.gpus(),
        gpu -> {
          out.writeNumberField("index", gpu.index());
          out.writeStringField("pci", gpu.location().pci());
        });
  }

  private static void memory(long bytes, JsonGenerator out) throws IOException {
    if (bytes > 0) {
      out.writeNumberField("memoryMiB", bytes / MEBIBYTE);
    }
  }
}
