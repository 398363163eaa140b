package dev.convene.cli.launch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.main.DryRun;
import java.io.ByteArrayInputStream;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.jspecify.annotations.Nullable;

/** Reads a machine's topology from the output of {@code lstopo --of xml}. */
public final class HwlocXml {
  private HwlocXml() {}

  public static DryRun.Machine read(String name, byte[] bytes) throws JobException {
    Map<Level, List<CpuSet>> parts = new EnumMap<>(Level.class);
    XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    try {
      for (XMLStreamReader xml = factory.createXMLStreamReader(new ByteArrayInputStream(bytes));
          xml.hasNext(); ) {
        if (xml.next() == XMLStreamConstants.START_ELEMENT && xml.getLocalName().equals("object")) {
          Level level = level(String.valueOf(xml.getAttributeValue(null, "type")));
          String mask = xml.getAttributeValue(null, "cpuset");
          if (level != null && mask != null) {
            parts.computeIfAbsent(level, key -> new ArrayList<>()).add(cpus(mask));
          }
        }
      }
    } catch (XMLStreamException | NumberFormatException e) {
      throw new JobException(
          RawText.quoted(name)
              + " is not hwloc's XML: "
              + RawText.printable(String.valueOf(e.getMessage()).replace('\n', ' ')));
    }
    CpuSet all = CpuSet.union(parts.getOrDefault(Level.HWTHREAD, List.of()));
    if (all.isEmpty()) {
      throw new JobException(
          RawText.quoted(name) + " describes no CPU; 'lstopo --of xml' writes a file that does");
    }
    return new DryRun.Machine(parts, all);
  }

  private static @Nullable Level level(String type) {
    return switch (type) {
      case "PU" -> Level.HWTHREAD;
      case "Core" -> Level.CORE;
      case "L2Cache" -> Level.L2CACHE;
      case "L3Cache" -> Level.L3CACHE;
      case "NUMANode" -> Level.NUMA;
      case "Package", "Socket" -> Level.PACKAGE;
      default -> null; // Ranks are not placed by other objects.
    };
  }

  /** Parses a mask of 32-bit words, the highest first. A word that is zero may be empty. */
  private static CpuSet cpus(String mask) {
    List<String> words = List.of(mask.split(",", -1)).reversed();
    BitSet bits = new BitSet();
    for (int word = 0; word < words.size(); word++) {
      long value = words.get(word).isEmpty() ? 0 : Long.decode(words.get(word));
      for (int bit = 0; bit < Integer.SIZE; bit++) {
        bits.set(word * Integer.SIZE + bit, (value >> bit & 1) != 0);
      }
    }
    return new CpuSet(bits);
  }
}
