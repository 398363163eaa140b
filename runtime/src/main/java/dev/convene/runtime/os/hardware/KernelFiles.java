package dev.convene.runtime.os.hardware;

import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.text.Ranges;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Reads /sys, /proc and /dev. A file that cannot be read counts as empty: containers hide some, and
 * a device cgroup refuses others.
 *
 * @param root the directory that holds those three
 */
record KernelFiles(String root) {
  private static final int MAX_BYTES = 4 << 20;

  String text(String path) {
    try (InputStream in = new FileInputStream(file(path))) {
      return new String(in.readNBytes(MAX_BYTES), StandardCharsets.UTF_8).strip();
    } catch (IOException unreadable) {
      return "";
    }
  }

  /** The lines of a file, each cut into a name and a value at the first separator. */
  Map<String, String> fields(String path, char separator) {
    Map<String, String> fields = new HashMap<>();
    for (String line : text(path).split("\n", -1)) {
      int at = line.indexOf(separator);
      if (at > 0) {
        fields.put(line.substring(0, at).strip(), line.substring(at + 1).strip());
      }
    }
    return fields;
  }

  CpuSet cpus(String path) {
    return CpuSet.of(Ranges.parse(text(path)).orElse(List.of()));
  }

  List<String> list(String directory) {
    String[] names = file(directory).list();
    List<String> sorted = new ArrayList<>(names == null ? List.of() : List.of(names));
    sorted.sort(null);
    return sorted;
  }

  /** The numbers of the entries that are named by this prefix and a number, in rising order. */
  List<Integer> numbered(String directory, String prefix) {
    List<Integer> numbers = new ArrayList<>();
    for (String name : list(directory)) {
      int number = name.startsWith(prefix) ? Ranges.number(name.substring(prefix.length())) : -1;
      if (number >= 0) {
        numbers.add(number);
      }
    }
    numbers.sort(null);
    return numbers;
  }

  boolean exists(String path) {
    return file(path).exists();
  }

  /**
   * Whether a device would open. This asks access(2), which a device cgroup answers as it does
   * open(2). Opening an idle NVIDIA GPU would start it, which takes seconds.
   */
  boolean opens(String device) {
    return opensForReading(device) && file(device).canWrite();
  }

  boolean opensForReading(String device) {
    return file(device).canRead();
  }

  /** The names on the way to what a link points at; none if it points at nothing. */
  List<String> target(String link) {
    try {
      return exists(link) ? List.of(file(link).getCanonicalPath().split("/", -1)) : List.of();
    } catch (IOException unreadable) {
      return List.of();
    }
  }

  /** The number that is the text's first word; -1 if there is none. */
  static long number(String text) {
    try {
      return Math.max(-1, Long.parseLong(text.split(" ", 2)[0]));
    } catch (NumberFormatException none) {
      return -1;
    }
  }

  private File file(String path) {
    return new File(root, path);
  }
}
