package dev.convene.comm;

import dev.convene.ranklog.CommCatalog;
import java.util.List;

/**
 * The communicators that any of some ranks has open, numbered alike on all of them.
 *
 * @param entries each at the index that is its number
 */
public record Census(List<Entry> entries) {
  /** A side of an inter-communicator is local if any rank that was asked is a member. */
  public enum Kind {
    INTRA,
    INTER,
    LOCAL,
    REMOTE
  }

  /**
   * A communicator, or a side of one.
   *
   * @param name the first in alphabetical order that any rank gave it, or empty
   */
  public record Entry(long id, Kind kind, String name, int size) {}

  public Census {
    entries = List.copyOf(entries);
  }

  /** By recursive doubling. A table merged twice does no harm, so any number of ranks will do. */
  static Census take(CollectiveContext context, DataMovement movement, CommCatalog own) {
    CommCatalog known = own;
    for (int distance = 1; distance < context.size; distance *= 2) {
      byte[] theirs =
          movement.exchange(known.toBytes(), context.ahead(distance), context.ahead(-distance));
      known = known.merge(CommCatalog.fromBytes(theirs));
    }
    return new Census(
        known.identities().stream()
            .map(
                each ->
                    new Entry(
                        each.id(),
                        Kind.valueOf(each.kind().name()),
                        each.name(),
                        each.members().size()))
            .toList());
  }
}
