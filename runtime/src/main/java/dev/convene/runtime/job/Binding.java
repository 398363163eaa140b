package dev.convene.runtime.job;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.text.Abbreviation;
import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Which CPUs a rank may run on. */
public sealed interface Binding {
  /** To the part that it was mapped to, if it was mapped to one. */
  record Implied() implements Binding {}

  /** To none in particular. */
  record Unbound() implements Binding {}

  /**
   * To {@code width} neighbouring parts of one level.
   *
   * @param mayShare whether ranks may outnumber the CPUs that they are bound to
   */
  record ToParts(Level level, int width, boolean mayShare) implements Binding {}

  /** The first ranks to these, and any others to none; if there are none, to each CPU in turn. */
  record Listed(List<CpuSet> sets) implements Binding {
    public Listed {
      sets = List.copyOf(sets);
    }
  }

  /** Reads the value of {@code --bind-to}, in either dialect. */
  static Binding parse(String text) throws JobException {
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
      case "none" -> new Unbound();
      case "rr" -> new Listed(List.of());
      case "cpu-list", "cpulist" -> new ToParts(Level.CORE, width, mayShare);
      default ->
          new ToParts(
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
    for (String set : list.split(",", -1)) {
      sets.add(
          CpuSet.of(
              Ranges.parse(set.replace('+', ','))
                  .orElseThrow(() -> refusal(text, set, "CPUs such as 0+2 or 4-7"))));
    }
    return new Listed(sets);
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
