package dev.convene.runtime.client.batch;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds {@code {NAME}} in words. {@code ${NAME}} is none, since it is meant for a shell. */
public final class Placeholders {
  private interface Visitor {
    /** {@code open} and {@code close} are the positions of the braces. */
    void visit(String name, int open, int close);
  }

  private Placeholders() {}

  /** All names in braces, declared or not. */
  public static Set<String> in(List<String> words) {
    Set<String> names = new LinkedHashSet<>();
    words.forEach(word -> scan(word, (name, _, _) -> names.add(name)));
    return names;
  }

  /** Replaces the names that have a value. A value is not searched for names again. */
  static String fill(String word, Map<String, String> values) {
    StringBuilder filled = new StringBuilder();
    int[] copied = {0};
    scan(
        word,
        (name, open, close) -> {
          if (values.containsKey(name)) {
            filled.append(word, copied[0], open).append(values.get(name));
            copied[0] = close + 1;
          }
        });
    return copied[0] == 0 ? word : filled.append(word, copied[0], word.length()).toString();
  }

  /** How many characters the values bring into these words. */
  static long lengthOfValues(List<String> words, Map<String, String> values) {
    long[] length = {0};
    for (String word : words) {
      scan(word, (name, _, _) -> length[0] += values.getOrDefault(name, "").length());
    }
    return length[0];
  }

  private static void scan(String word, Visitor visitor) {
    int open = -1;
    for (int at = word.indexOf('{'); at >= 0 && at < word.length(); at++) {
      if (word.charAt(at) == '{') {
        open = at > 0 && word.charAt(at - 1) == '$' ? -1 : at;
      } else if (word.charAt(at) == '}' && open >= 0) {
        visitor.visit(word.substring(open + 1, at), open, at);
        open = -1;
      }
    }
  }
}
