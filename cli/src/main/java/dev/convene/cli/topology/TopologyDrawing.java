package dev.convene.cli.topology;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.Table;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hardware.Location;
import dev.convene.runtime.plan.hardware.NetworkCard;
import dev.convene.runtime.text.Ranges;
import dev.convene.runtime.text.Sizes;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/**
 * Draws a host in 80 columns of ASCII: a box for each package, with a section for each NUMA node. A
 * device stands in the smallest of these that has all its nearest CPUs, or else under the boxes.
 */
public final class TopologyDrawing {
  private static final int WIDTH = 80;
  private static final int INNER = WIDTH - "|  |".length();
  private static final String INDENT = "  ";
  private static final int MAX_RANGES = 6;

  private final HostLayout layout;
  private final Hardware hardware;
  private final CoreRows coreRows;
  private final StringBuilder text = new StringBuilder();

  /** The devices that have not been drawn yet. */
  private final List<Device> devices = new ArrayList<>();

  private record Device(Location location, String line) {}

  public TopologyDrawing(HostLayout layout) {
    this.layout = layout;
    hardware = layout.hardware();
    coreRows = new CoreRows(layout);
    hardware.gpus().forEach(gpu -> devices.add(new Device(gpu.location(), line(gpu))));
    addCards();
    plain(summary());
    List<CpuSet> packages = layout.parts(Level.PACKAGE);
    for (int index = 0; index < packages.size(); index++) {
      box(index, packages.get(index));
    }
    devices.forEach(device -> plain(device.line()));
    plain(coreRows.legend());
    plain("GPUs: " + hardware.gpuSource());
    describeUnclearRanks();
    if (!layout.note().isEmpty()) {
      plain(layout.note());
    }
  }

  @Override
  public String toString() {
    return text.toString();
  }

  private String summary() {
    StringJoiner counts = new StringJoiner(", ", layout.name() + ": ", "");
    counts.add(Table.count(layout.parts(Level.CORE).size(), "core"));
    counts.add(Table.count(layout.parts(Level.HWTHREAD).size(), "CPU"));
    if (hardware.memory() > 0) {
      counts.add(Sizes.format(hardware.memory()));
    }
    if (!hardware.gpus().isEmpty()) {
      counts.add(Table.count(hardware.gpus().size(), hardware.gpus().getFirst().vendor() + " GPU"));
    }
    return counts.toString();
  }

  private void box(int index, CpuSet cpus) {
    String title = "+- package " + index + " ";
    text.append(title).repeat('-', WIDTH - 1 - title.length()).append("+\n");
    for (CpuSet node : layout.parts(Level.NUMA)) {
      CpuSet own = node.and(cpus);
      if (!own.isEmpty()) {
        boxed(heading(own));
        coreRows.of(own, INNER - INDENT.length()).forEach(row -> boxed(INDENT + row));
        takeDevices(own).forEach(line -> boxed(INDENT + line));
      }
    }
    takeDevices(cpus).forEach(this::boxed);
    text.append('+').repeat('-', WIDTH - 2).append("+\n");
  }

  /** A NUMA node whose memory may not be used has no number here. */
  private String heading(CpuSet cpus) {
    return hardware.numaNodes().stream()
            .filter(node -> node.cpus().intersects(cpus))
            .findFirst()
            .map(
                node ->
                    "NUMA node "
                        + node.number()
                        + ": "
                        + (node.memory() > 0 ? Sizes.format(node.memory()) + ", " : ""))
            .orElse("")
        + cpus(cpus);
  }

  private List<String> takeDevices(CpuSet part) {
    List<Device> inside = new ArrayList<>();
    for (Device device : devices) {
      CpuSet near = device.location().cpus().and(layout.machine().cpus());
      // A device of no NUMA node lists all CPUs, even if only those of one are allowed.
      boolean placed =
          device.location().numa().isPresent() || device.location().cpus().equals(near);
      if (placed && !near.isEmpty() && near.and(part).equals(near)) {
        inside.add(device);
      }
    }
    devices.removeAll(inside);
    return inside.stream().map(Device::line).toList();
  }

  private String line(Gpu gpu) {
    StringJoiner words = new StringJoiner("  ").add("GPU " + gpu.index());
    String id = gpu.id().equals(String.valueOf(gpu.index())) ? "" : gpu.id();
    BitSet ranks = new BitSet();
    for (HostLayout.Rank rank : layout.ranks()) {
      ranks.set(rank.number(), rank.gpus().stream().anyMatch(own -> own.index() == gpu.index()));
    }
    for (String word :
        List.of(gpu.location().pci(), ranks.isEmpty() ? "" : ranks(ranks), gpu.model(), id)) {
      if (!word.isEmpty()) {
        words.add(word);
      }
    }
    return words.toString();
  }

  /** One line for all names of a PCI device. */
  private void addCards() {
    Map<Location, StringJoiner> names = new LinkedHashMap<>();
    for (NetworkCard card : hardware.cards()) {
      StringJoiner own = names.computeIfAbsent(card.location(), _ -> new StringJoiner(" "));
      if (!card.name().equals(card.location().pci())) {
        own.add(card.name());
      }
    }
    names.forEach(
        (location, own) ->
            devices.add(new Device(location, ("net    " + location.pci() + "  " + own).strip())));
  }

  /** Lists the ranks that the rows do not show: those that share a core, or are not bound. */
  private void describeUnclearRanks() {
    CpuSet shared =
        CpuSet.union(layout.parts(Level.CORE).stream().filter(coreRows::isShared).toList());
    Map<CpuSet, BitSet> groups = new LinkedHashMap<>();
    for (HostLayout.Rank rank : layout.ranks()) {
      if (rank.cpus().isEmpty() || rank.cpus().intersects(shared)) {
        groups.computeIfAbsent(rank.cpus(), _ -> new BitSet()).set(rank.number());
      }
    }
    groups.forEach(
        (cpus, ranks) -> plain(ranks(ranks) + ": " + (cpus.isEmpty() ? "not bound" : cpus(cpus))));
  }

  private static String ranks(BitSet ranks) {
    return (ranks.cardinality() == 1 ? "rank " : "ranks ") + Ranges.format(ranks, MAX_RANGES);
  }

  private static String cpus(CpuSet cpus) {
    BitSet bits = cpus.bits();
    return (bits.cardinality() == 1 ? "CPU " : "CPUs ") + Ranges.format(bits, MAX_RANGES);
  }

  private void plain(String line) {
    wrapped(line, WIDTH).forEach(part -> text.append(part).append('\n'));
  }

  private void boxed(String line) {
    for (String part : wrapped(line, INNER)) {
      text.append("| ").append(part).repeat(' ', INNER - part.length()).append(" |\n");
    }
  }

  /** Breaks a line at blanks, or in a word that is too long, and indents the rest. */
  private static List<String> wrapped(String line, int width) {
    List<String> parts = new ArrayList<>();
    String rest = RawText.printable(line);
    while (rest.length() > width) {
      int blank = rest.lastIndexOf(' ', width);
      int end = blank > 2 * INDENT.length() ? blank : width;
      parts.add(rest.substring(0, end).stripTrailing());
      rest = INDENT + INDENT + rest.substring(end).strip();
    }
    parts.add(rest);
    return parts;
  }
}
