package dev.convene.runtime.job;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.text.Abbreviation;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Reads the value of {@code --bind-to}, in either dialect. */
final class BindTo {
  /** The most CPUs that Linux supports. */
  private static final int MAX_CPUS = 8192;

  private BindTo() {}

  static Binding parse(String text) throws JobException {
    if (text.indexOf('=') >= 0) {
      return pinned(text);
    }
    String[] words = text.toLowerCase(Locale.ROOT).split(":", -1);
    if (words[0].equals("user") && words.length == 2) {
      return listed(text, words[1]);
    }
    int width = 1;
    boolean mayShare = true;
    for (String word : List.of(words).subList(1, words.length)) {
      switch (Abbreviation.expand(word, "overload-allowed", "no-overload", "if-supported")) {
        case "overload-allowed", "if-supported" -> {}
        case "no-overload" -> mayShare = false;
        default -> width = Ranges.number(word);
      }
      if (width < 1) {
        throw refusal(text, word, "a count, overload-allowed, no-overload or if-supported");
      }
    }
    return switch (words[0]) {
      case "none" -> new Binding.Unbound();
      case "rr" -> new Binding.Listed(List.of());
      case "cpu-list", "cpulist" -> new Binding.ToParts(Level.CORE, width, mayShare);
      default ->
          new Binding.ToParts(
              Level.named(words[0])
                  .orElseThrow(
                      () ->
                          refusal(
                              text,
                              words[0],
                              "none, hwthread, core, l2cache, l3cache, numa or package")),
              width,
              mayShare);
    };
  }

  private static Binding listed(String text, String list) throws JobException {
    List<CpuSet> sets = new ArrayList<>();
    int named = 0;
    for (String set : list.split(",", -1)) {
      List<Integer> cpus =
          Ranges.parse(set.replace('+', ','))
              .orElseThrow(() -> refusal(text, set, "CPUs such as 0+2 or 4-7"));
      named += cpus.size();
      if (named > MAX_CPUS) {
        throw new JobException("a binding may list " + MAX_CPUS + " CPUs at most");
      }
      sets.add(CpuSet.of(cpus));
    }
    return new Binding.Listed(sets);
  }

  /** Intel's {@code NAME=VALUE;...}, as the variables that mean the same. */
  private static Binding pinned(String text) throws JobException {
    Map<String, String> variables = new LinkedHashMap<>();
    for (String setting : text.toLowerCase(Locale.ROOT).split(";", -1)) {
      String[] pair = setting.split("=", 2);
      String name = pair[0].strip();
      String value = pair.length == 2 ? pair[1].strip() : "";
      switch (value.isEmpty() ? "" : name) {
        case "pin" -> variables.put("I_MPI_PIN", value);
        case "cell", "domain", "order", "offset" ->
            variables.put("I_MPI_PIN_" + name.toUpperCase(Locale.ROOT), value);
        case "map" ->
            variables.put(
                value.startsWith("[") ? "I_MPI_PIN_DOMAIN" : "I_MPI_PIN_PROCESSOR_LIST",
                Character.isLetter(value.charAt(0)) ? "map=" + value : value);
        default -> {
          if (!setting.isBlank()) {
            throw refusal(
                text, setting, "pin=, cell=, map=, domain=, order= or offset= with a value");
          }
        }
      }
    }
    return new Binding.Pinned(variables);
  }

  private static JobException refusal(String text, String word, String wanted) {
    return new JobException(
        "cannot bind to "
            + RawText.quoted(text)
            + ": "
            + RawText.quoted(word)
            + " is not "
            + wanted);
  }
}
