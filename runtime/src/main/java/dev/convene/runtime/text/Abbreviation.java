package dev.convene.runtime.text;

/** Expands abbreviations. Open MPI accepts any unique prefix of the words of a policy. */
public final class Abbreviation {
  private Abbreviation() {}

  /** The only word that starts with {@code text}. If there is none or several, the text itself. */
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
