package dev.convene.cli.options;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.ToIntFunction;

/** Guesses which word was meant. */
final class Spelling {
  private Spelling() {}

  /** The closest candidate by edit distance, if one is close. A prefix counts as one edit. */
  static Optional<String> closest(String word, List<String> candidates) {
    String typed = word.toLowerCase(Locale.ROOT).replace('_', '-');
    ToIntFunction<String> cost =
        candidate ->
            typed.length() > 2 && candidate.startsWith(typed) ? 1 : distance(typed, candidate);
    return candidates.stream()
        .filter(
            candidate ->
                typed.length() < 100 && cost.applyAsInt(candidate) <= (typed.length() + 1) / 3)
        .min(Comparator.comparingInt(cost));
  }

  /** The number of letters to add, drop, change or swap with a neighbour. */
  private static int distance(String a, String b) {
    int[][] edits = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        int best = Math.max(i, j);
        if (i > 0 && j > 0) {
          int change = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
          best = Math.min(change, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
        }
        if (i > 1
            && j > 1
            && a.charAt(i - 1) == b.charAt(j - 2)
            && a.charAt(i - 2) == b.charAt(j - 1)) {
          best = Math.min(best, edits[i - 2][j - 2] + 1);
        }
        edits[i][j] = best;
      }
    }
    return edits[a.length()][b.length()];
  }
}
