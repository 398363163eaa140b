package dev.convene.runtime.job;

import java.util.BitSet;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Some ranks of one job, which prints as {@code 0,2-63}. */
public final class RankSet {
  private static final int MAX_RANGES_SHOWN = 12;

  private final BitSet ranks;

  private RankSet(BitSet ranks) {
    this.ranks = ranks;
  }

  public static RankSet of(BitSet ranks) {
    return new RankSet((BitSet) ranks.clone());
  }

  public BitSet toBitSet() {
    return (BitSet) ranks.clone();
  }

  /** {@code rank 1}, or {@code ranks 0,2-3}. */
  public String named() {
    return (ranks.cardinality() == 1 ? "rank " : "ranks ") + this;
  }

  /** These ranks as the subject of a verb, which is given in both its forms. */
  public String subject(String singular, String plural) {
    return named() + " " + (ranks.cardinality() == 1 ? singular : plural);
  }

  @Override
  public String toString() {
    StringJoiner text = new StringJoiner(",");
    int first = ranks.nextSetBit(0);
    for (int shown = 0; first >= 0 && shown < MAX_RANGES_SHOWN; shown++) {
      int last = ranks.nextClearBit(first) - 1;
      text.add(first == last ? String.valueOf(first) : first + "-" + last);
      first = ranks.nextSetBit(last + 1);
    }
    return text
        + (first < 0 ? "" : " and " + ranks.get(first, ranks.length()).cardinality() + " more");
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RankSet that && ranks.equals(that.ranks);
  }

  @Override
  public int hashCode() {
    return ranks.hashCode();
  }
}
