package dev.convene.runtime.job;

import dev.convene.runtime.text.Ranges;
import java.util.BitSet;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Some ranks of one job, which prints as {@code 0,2-63}. */
public final class RankSet {
  private static final int MAX_RANGES_SHOWN = 12;

  public static final RankSet NONE = new RankSet(new BitSet());

  private final BitSet ranks;

  /** Cached, because each rank of a large job looks up its fence by the same set. */
  private int hash;

  private RankSet(BitSet ranks) {
    this.ranks = ranks;
  }

  public static RankSet of(BitSet ranks) {
    return new RankSet((BitSet) ranks.clone());
  }

  public static RankSet of(int rank) {
    BitSet one = new BitSet();
    one.set(rank);
    return new RankSet(one);
  }

  public static RankSet of(IntStream ranks) {
    return new RankSet(ranks.collect(BitSet::new, BitSet::set, BitSet::or));
  }

  /** All the ranks of a job of this size. */
  public static RankSet upTo(int size) {
    BitSet all = new BitSet();
    all.set(0, size);
    return new RankSet(all);
  }

  public boolean contains(int rank) {
    return rank >= 0 && ranks.get(rank);
  }

  public boolean isEmpty() {
    return ranks.isEmpty();
  }

  public int size() {
    return ranks.cardinality();
  }

  public IntStream stream() {
    return ranks.stream();
  }

  public void forEach(IntConsumer action) {
    for (int rank = ranks.nextSetBit(0); rank >= 0; rank = ranks.nextSetBit(rank + 1)) {
      action.accept(rank);
    }
  }

  public void addTo(BitSet others) {
    others.or(ranks);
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
    return Ranges.format(ranks, MAX_RANGES_SHOWN);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof RankSet that && ranks.equals(that.ranks);
  }

  @Override
  public int hashCode() {
    hash = hash == 0 ? ranks.hashCode() : hash;
    return hash;
  }
}
