package dev.convene.runtime.plan.pinning;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The value of a variable as the user typed it. It is empty if the variable is not set. */
record Value(String name, String text) {
  static Value of(Map<String, String> variables, String name) {
    return new Value(name, variables.getOrDefault(name, ""));
  }

  String word() {
    return text.strip().toLowerCase(Locale.ROOT);
  }

  boolean isEmpty() {
    return text.isBlank();
  }

  /** The word, which must be one of the choices. */
  String choice(String otherwise, String... choices) throws JobException {
    if (!isEmpty() && !List.of(choices).contains(word())) {
      throw needs("one of " + String.join(", ", choices));
    }
    return isEmpty() ? otherwise : word();
  }

  JobException needs(String what) {
    return new JobException(name + " needs " + what + ", not " + RawText.quoted(text));
  }

  /** The items between separators. A script that builds a list in a loop leaves one at the end. */
  static List<String> split(String text, String separator) {
    List<String> items = new ArrayList<>(List.of(text.split(separator, -1)));
    items.replaceAll(String::strip);
    if (items.size() > 1 && items.getLast().isEmpty()) {
      items.removeLast();
    }
    return items;
  }

  /** The level of one of Intel's names. {@code cache} is the largest cache. */
  static Optional<Level> level(String word) {
    return Optional.ofNullable(
        switch (word) {
          case "core", "cache1" -> Level.CORE;
          case "cache2" -> Level.L2CACHE;
          case "cache3", "cache" -> Level.L3CACHE;
          case "numa" -> Level.NUMA;
          case "socket", "sock" -> Level.PACKAGE;
          case "node" -> Level.NODE;
          default -> null;
        });
  }
}
