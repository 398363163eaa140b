package dev.convene.runtime.text;

import java.util.Collection;

/** Matches patterns in which {@code *} is any text and {@code ?} is any one character. */
public final class Globs {
  private Globs() {}

  /** Whether a name matches any of the patterns. */
  public static boolean matches(String name, Collection<String> patterns) {
    for (String pattern : patterns) {
      if (matches(name, pattern)) {
        return true;
      }
    }
    return false;
  }

  private static boolean matches(String name, String pattern) {
    int at = 0;
    int afterStar = -1;
    int starEnd = 0;
    for (int i = 0; i < name.length(); ) {
      int wanted = at < pattern.length() ? pattern.charAt(at) : -1;
      if (wanted == '*') {
        afterStar = ++at;
        starEnd = i;
      } else if (wanted == '?' || wanted == name.charAt(i)) {
        at++;
        i++;
      } else if (afterStar >= 0) {
        at = afterStar;
        i = ++starEnd;
      } else {
        return false;
      }
    }
    return pattern.substring(at).replace("*", "").isEmpty();
  }
}
