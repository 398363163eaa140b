package dev.convene.runtime.text;

import java.util.List;

/** Commands as one would type them. */
public final class Commands {
  private Commands() {}

  public static String format(List<String> words) {
    return String.join(" ", words.stream().map(Commands::quote).toList());
  }

  /** What a shell reads as just this word. */
  public static String quote(String word) {
    return word.matches("[\\w./+:,-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
