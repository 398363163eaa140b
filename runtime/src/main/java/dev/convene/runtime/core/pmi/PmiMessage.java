package dev.convene.runtime.core.pmi;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.runtime.core.exchange.Exchange;
import dev.convene.runtime.core.exchange.RankState;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A request in PMI-1 or PMI-2, which have the same fields in different syntax. */
record PmiMessage(Map<String, String> fields) {
  static final int MAX_LENGTH = 64 << 10;

  /** Reads {@code key=value} fields between blanks. A field of free text runs to the line's end. */
  static PmiMessage ofLine(String line) {
    Map<String, String> fields = new HashMap<>();
    int start = 0;
    while (start < line.length()) {
      boolean freeText = line.startsWith("value=", start) || line.startsWith("message=", start);
      int blank = freeText ? -1 : line.indexOf(' ', start);
      int end = blank < 0 ? line.length() : blank;
      add(line.substring(start, end), fields);
      start = end + 1;
    }
    return new PmiMessage(fields);
  }

  /**
   * Reads fields that each end in a semicolon. One inside a value is doubled. The request is the
   * first part, and each {@code subcmd} of a spawn starts another.
   */
  static List<PmiMessage> ofPmi2(String body) {
    List<PmiMessage> parts = new ArrayList<>();
    Map<String, String> fields = new HashMap<>();
    StringBuilder field = new StringBuilder();
    for (int i = 0; i < body.length(); i++) {
      if (body.charAt(i) != ';') {
        field.append(body.charAt(i));
      } else if (body.startsWith(";;", i)) {
        field.append(body.charAt(i++));
      } else {
        if (field.toString().startsWith("subcmd=")) {
          parts.add(new PmiMessage(fields));
          fields = new HashMap<>();
        }
        add(field.toString(), fields);
        field.setLength(0);
      }
    }
    parts.add(new PmiMessage(fields));
    return parts;
  }

  private static void add(String field, Map<String, String> fields) {
    int equals = field.indexOf('=');
    if (equals > 0) {
      fields.putIfAbsent(field.substring(0, equals), field.substring(equals + 1));
    }
  }

  String text(String key) {
    String value = fields.get(key);
    if (value == null) {
      throw new MalformedException("a PMI request has no field '" + key + "'");
    }
    return value;
  }

  String text(String key, String otherwise) {
    return fields.getOrDefault(key, otherwise);
  }

  int number(String key) {
    try {
      return Integer.parseInt(text(key).strip());
    } catch (NumberFormatException e) {
      throw new MalformedException("the field '" + key + "' of a PMI request is not a number");
    }
  }

  boolean has(String key) {
    return fields.containsKey(key);
  }

  /** The keys and values in the fields that have these names, and a number from 0 on. */
  Map<String, String> pairs(String key, String value) {
    Map<String, String> pairs = new LinkedHashMap<>();
    for (int i = 0; has(key + i); i++) {
      pairs.put(text(key + i), text(value + i));
    }
    return pairs;
  }

  /** The rank whose PMI_ID is in this field. */
  RankState rankOf(String key, Exchange exchange) {
    return exchange
        .runningRank(number(key))
        .orElseThrow(() -> new MalformedException("its PMI_ID names no rank that runs here"));
  }
}
