package dev.convene.runtime.text;

import java.util.List;

/** Formats commands as a user would type them in a shell. */
public final class Commands {
  private Commands() {}

  public static String format(List<String> words) {
    return String.join(" ", words.stream().map(Commands::quote).toList());
  }

  /** Quotes a word for a shell, if it needs that. */
  public static String quote(String word) {
    return word.matches("[\\w./+:,-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
  }
}
