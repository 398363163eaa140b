package dev.convene.comm;

import dev.convene.ranklog.CommCatalog;
import java.util.List;

/**
 * The communicators that are open on any rank of a group, in the same order on all of its ranks.
 *
 * @param entries the communicators; an entry's index is its number
 */
public record Census(List<Entry> entries) {
  /**
   * What an entry is. A side of an inter-communicator is local if any rank of the census is a
   * member of it.
   */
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

  /**
   * Merges the ranks' tables by dissemination. Merging a table twice is harmless, so the size need
   * not be a power of two.
   */
  static Census take(CollectivePlanner planner, CommCatalog own) {
    Schedule schedule = planner.schedule;
    schedule.begin(ApiCall.CENSUS, CollectiveSignature.NONE);
    CommCatalog known = own;
    for (int distance = 1; distance < schedule.size; distance *= 2) {
      byte[] theirs =
          planner.movement.exchange(
              known.toBytes(), schedule.ahead(distance), schedule.ahead(-distance));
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
