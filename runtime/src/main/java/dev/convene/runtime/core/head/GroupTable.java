package dev.convene.runtime.core.head;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.exchange.Quota;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.platform.MemoryBudget;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.Stream;

/** The PMIx groups whose lowest member is a rank of one job. Only queries use it. */
final class GroupTable {
  private record Name(Proc leader, String group) {}

  private final Map<Name, HeadRequest.ListGroup> groups = new LinkedHashMap<>();
  private final MemoryBudget.Account memory;

  GroupTable(MemoryBudget budget) {
    memory = budget.account();
  }

  /** Lists a group or ends its listing. It returns false if there is no memory for the group. */
  boolean update(Proc leader, HeadRequest.ListGroup group) {
    Name name = new Name(leader, group.name());
    HeadRequest.ListGroup old = groups.remove(name);
    if (old != null) {
      memory.give(weight(old));
    }
    if (group.members().isEmpty()) {
      return true;
    } else if (!memory.tryTake(weight(group))) {
      return false;
    }
    groups.put(name, group);
    return true;
  }

  Stream<HeadRequest.ListGroup> all() {
    return groups.values().stream();
  }

  /** Forgets the groups, because the job's ranks have ended. */
  void close() {
    groups.clear();
    memory.close();
  }

  private static long weight(HeadRequest.ListGroup group) {
    return Quota.weight(Value.of(group.name()))
        + group.members().stream().mapToLong(Quota::weight).sum();
  }
}
