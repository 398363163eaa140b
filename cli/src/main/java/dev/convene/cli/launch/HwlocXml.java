package dev.convene.cli.launch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.main.DryRun;
import dev.convene.runtime.plan.hosts.LineReader;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLStreamException;
import org.jspecify.annotations.Nullable;

/** Reads a machine from the output of {@code lstopo --of xml}, of hwloc 1 or 2. */
public final class HwlocXml {
  private HwlocXml() {}

  public static DryRun.Machine read(String name, byte[] bytes) throws JobException {
    try {
      // Given bytes, the JDK's parser would print its own line about any that are not UTF-8.
      return read(name, HwlocObject.parse(LineReader.text(name, bytes)));
    } catch (XMLStreamException | NumberFormatException e) {
      throw new JobException(
          RawText.quoted(name)
              + " is not hwloc's XML: "
              + RawText.printable(String.valueOf(e.getMessage()).replace('\n', ' ')));
    }
  }

  private static DryRun.Machine read(String name, List<HwlocObject> objects) throws JobException {
    Map<Level, List<CpuSet>> parts = new EnumMap<>(Level.class);
    for (HwlocObject object : objects) {
      Level level = level(object);
      if (level != null && !object.get("cpuset").isEmpty()) {
        parts.computeIfAbsent(level, key -> new ArrayList<>()).add(object.mask("cpuset"));
      }
    }
    CpuSet all = CpuSet.union(parts.getOrDefault(Level.HWTHREAD, List.of()));
    if (all.isEmpty()) {
      throw new JobException(
          RawText.quoted(name) + " describes no CPU; 'lstopo --of xml' writes a file that does");
    }
    CpuSet allowed = objects.getFirst().limit("allowed_cpuset", all);
    if (allowed.isEmpty()) {
      throw new JobException(RawText.quoted(name) + " has none of its CPUs in its allowed_cpuset");
    }
    return new DryRun.Machine(parts, allowed, HwlocDevices.read(RawText.quoted(name), objects));
  }

  private static @Nullable Level level(HwlocObject object) {
    String type = object.get("type");
    // hwloc 1 has one type for all caches.
    return switch (type.equals("Cache") ? "L" + object.get("depth") + type : type) {
      case "PU" -> Level.HWTHREAD;
      case "Core" -> Level.CORE;
      case "L2Cache" -> Level.L2CACHE;
      case "L3Cache" -> Level.L3CACHE;
      case "NUMANode" -> Level.NUMA;
      case "Package", "Socket" -> Level.PACKAGE;
      default -> null; // Ranks are not placed by other objects.
    };
  }
}
