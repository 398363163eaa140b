package dev.convene.ranklog;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tables of any number of ranks, merged. It is immutable, and numbers its communicators from 0
 * in the order of their global ids.
 */
public final class Catalog {
  private final List<Identity> identities;

  private Catalog(Collection<Identity> sorted) {
    identities = List.copyOf(sorted);
  }

  /** These communicators, of which those with one id become one. */
  public static Catalog of(Collection<Identity> identities) {
    TreeMap<Long, Identity> byId = new TreeMap<>();
    identities.forEach(identity -> byId.merge(identity.id(), identity, Identity::merge));
    return new Catalog(byId.values());
  }

  /** Reads what {@link #toBytes} gave. */
  public static Catalog fromBytes(byte[] bytes) {
    ByteReader in = new ByteReader(bytes);
    List<Identity> identities = new ArrayList<>();
    while (in.remaining() > 0) {
      identities.add(Identity.read(in));
    }
    return of(identities);
  }

  /** Everything in either. This is associative, commutative and idempotent. */
  public Catalog merge(Catalog other) {
    return of(Stream.concat(identities.stream(), other.identities.stream()).toList());
  }

  /** The communicators, each at the index of its dense number. */
  public List<Identity> identities() {
    return identities;
  }

  public byte[] toBytes() {
    ByteWriter out = new ByteWriter();
    identities.forEach(identity -> identity.write(out));
    return out.toArray();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Catalog that && identities.equals(that.identities);
  }

  @Override
  public int hashCode() {
    return identities.hashCode();
  }

  @Override
  public String toString() {
    return identities.toString();
  }
}
