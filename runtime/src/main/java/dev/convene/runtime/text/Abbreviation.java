package dev.convene.runtime.text;

/** Open MPI lets the words of a policy be cut short, as far as they stay distinct. */
public final class Abbreviation {
  private Abbreviation() {}

  /** The one of {@code words} that starts with {@code text}; else the text as it is. */
  public static String expand(String text, String... words) {
    String found = text;
    int matches = 0;
    for (String word : words) {
      if (!text.isEmpty() && word.startsWith(text)) {
        found = word;
        matches++;
      }
    }
    return matches == 1 ? found : text;
  }
}
