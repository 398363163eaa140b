package dev.convene.cli.launch;

import dev.convene.runtime.job.CpuSet;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.jspecify.annotations.Nullable;

/** An {@code object} element of hwloc's XML, with its attributes and its {@code info} elements. */
final class HwlocObject {
  private final @Nullable HwlocObject parent;
  private final Map<String, String> values = new HashMap<>();
  private final List<HwlocObject> children = new ArrayList<>();
  private CpuSet cpus = CpuSet.NONE;

  private HwlocObject(@Nullable HwlocObject parent) {
    this.parent = parent;
  }

  /** All objects, in the order of the file. */
  static List<HwlocObject> parse(String text) throws XMLStreamException {
    XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
    factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
    List<HwlocObject> objects = new ArrayList<>();
    HwlocObject open = null;
    XMLStreamReader xml = factory.createXMLStreamReader(new StringReader(text));
    while (xml.hasNext()) {
      int event = xml.next();
      if (event == XMLStreamConstants.START_ELEMENT && xml.getLocalName().equals("object")) {
        open = read(xml, open);
        objects.add(open);
      } else if (open != null
          && event == XMLStreamConstants.START_ELEMENT
          && xml.getLocalName().equals("info")) {
        open.values.putIfAbsent(
            xml.getAttributeValue(null, "name"), xml.getAttributeValue(null, "value"));
      } else if (open != null
          && event == XMLStreamConstants.END_ELEMENT
          && xml.getLocalName().equals("object")) {
        open = open.parent;
      }
    }
    return objects;
  }

  private static HwlocObject read(XMLStreamReader xml, @Nullable HwlocObject parent) {
    HwlocObject object = new HwlocObject(parent);
    for (int at = 0; at < xml.getAttributeCount(); at++) {
      object.values.put(xml.getAttributeLocalName(at), xml.getAttributeValue(at));
    }
    object.cpus = object.mask("cpuset");
    if (parent != null) {
      parent.children.add(object);
      object.cpus = object.cpus.isEmpty() ? parent.cpus : object.cpus;
    }
    return object;
  }

  /** The value of an attribute or an info; empty if there is none. */
  String get(String name) {
    String value = values.get(name);
    return value == null ? "" : value;
  }

  boolean is(String type) {
    return get("type").equals(type);
  }

  List<HwlocObject> children() {
    return children;
  }

  /** Its own CPUs, or for a device those of the nearest object above it that has any. */
  CpuSet nearestCpus() {
    return cpus;
  }

  /** Parses a mask of 32-bit words, the highest first. A word that is zero may be empty. */
  CpuSet mask(String name) {
    // The first word may stand for endless ones, which name no further CPU.
    List<String> words =
        List.of(get(name).replace("0xf...f", "0xffffffff").split(",", -1)).reversed();
    BitSet bits = new BitSet();
    for (int word = 0; word < words.size(); word++) {
      long value = words.get(word).isEmpty() ? 0 : Long.decode(words.get(word));
      for (int bit = 0; bit < Integer.SIZE; bit++) {
        bits.set(word * Integer.SIZE + bit, (value >> bit & 1) != 0);
      }
    }
    return new CpuSet(bits);
  }

  /** What an attribute such as {@code allowed_cpuset} leaves of a set. Without it, all is left. */
  CpuSet limit(String name, CpuSet set) {
    return get(name).isEmpty() || get(name).equals("0xf...f") ? set : set.and(mask(name));
  }
}
