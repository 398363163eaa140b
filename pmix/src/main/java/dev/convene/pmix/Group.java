package dev.convene.pmix;

import dev.convene.pmix.data.Proc;
import java.util.List;

/**
 * Processes that have made a group together.
 *
 * @param members as they were given
 * @param context a number that all the members have, and that no other group of the pool has
 */
public record Group(String name, List<Proc> members, long context) {
  /** Copies the members. */
  public Group {
    members = List.copyOf(members);
  }
}
