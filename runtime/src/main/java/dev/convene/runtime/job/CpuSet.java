package dev.convene.runtime.job;

import dev.convene.runtime.text.Ranges;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Some of a host's hardware threads, by the numbers that Linux gives them. */
public record CpuSet(BitSet bits) {
  public static final CpuSet NONE = new CpuSet(new BitSet());

  public CpuSet {
    bits = (BitSet) bits.clone();
  }

  public static CpuSet of(List<Integer> cpus) {
    BitSet bits = new BitSet();
    cpus.forEach(bits::set);
    return new CpuSet(bits);
  }

  public static CpuSet union(Collection<CpuSet> sets) {
    BitSet bits = new BitSet();
    sets.forEach(set -> bits.or(set.bits));
    return new CpuSet(bits);
  }

  @Override
  public BitSet bits() {
    return (BitSet) bits.clone();
  }

  public CpuSet and(CpuSet other) {
    BitSet both = bits();
    both.and(other.bits);
    return new CpuSet(both);
  }

  public boolean intersects(CpuSet other) {
    return bits.intersects(other.bits);
  }

  public boolean isEmpty() {
    return bits.isEmpty();
  }

  public int first() {
    return bits.nextSetBit(0);
  }

  public List<Integer> toList() {
    List<Integer> cpus = new ArrayList<>();
    for (int cpu = first(); cpu >= 0; cpu = bits.nextSetBit(cpu + 1)) {
      cpus.add(cpu);
    }
    return cpus;
  }

  // A record's generated equals and hashCode take milliseconds to link, and every job uses these.
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CpuSet that && bits.equals(that.bits);
  }

  @Override
  public int hashCode() {
    return bits.hashCode();
  }

  @Override
  public String toString() {
    return Ranges.format(bits, Integer.MAX_VALUE);
  }
}
