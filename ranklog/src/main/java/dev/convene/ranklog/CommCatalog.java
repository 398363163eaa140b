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
 * The communicators of any number of ranks, merged from their tables. A catalog is immutable, and
 * numbers its communicators from 0 in the order of their global ids.
 */
public final class CommCatalog {
  private final List<CommIdentity> identities;

  private CommCatalog(Collection<CommIdentity> sorted) {
    identities = List.copyOf(sorted);
  }

  /** A catalog of these communicators. Entries with the same global id are merged. */
  public static CommCatalog of(Collection<CommIdentity> identities) {
    TreeMap<Long, CommIdentity> byId = new TreeMap<>();
    identities.forEach(identity -> byId.merge(identity.id(), identity, CommIdentity::merge));
    return new CommCatalog(byId.values());
  }

  /** Reads what {@link #toBytes} gave. */
  public static CommCatalog fromBytes(byte[] bytes) {
    ByteReader in = new ByteReader(bytes);
    List<CommIdentity> identities = new ArrayList<>();
    while (in.remaining() > 0) {
      identities.add(CommIdentity.read(in));
    }
    return of(identities);
  }

  /** The union of both catalogs. Merging is associative, commutative and idempotent. */
  public CommCatalog merge(CommCatalog other) {
    return of(Stream.concat(identities.stream(), other.identities.stream()).toList());
  }

  /** The communicators, in the order of their global ids. */
  public List<CommIdentity> identities() {
    return identities;
  }

  public byte[] toBytes() {
    ByteWriter out = new ByteWriter();
    identities.forEach(identity -> identity.write(out));
    return out.toArray();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CommCatalog that && identities.equals(that.identities);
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
