package dev.convene.runtime.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.inspect.Survey;
import dev.convene.runtime.message.Message;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** The errands that a branch has passed on, and what has come back for each so far. */
final class Canvass {
  private record Round(Set<Integer> awaited, List<Survey> parts) {}

  private final int job;
  private final Consumer<Message> parent;
  private final Map<Integer, Round> rounds = new HashMap<>();

  Canvass(int job, Consumer<Message> parent) {
    this.job = job;
    this.parent = parent;
  }

  void begin(int ticket, Set<Integer> sources) {
    rounds.put(ticket, new Round(new HashSet<>(sources), new ArrayList<>()));
    add(-1, ticket, Survey.EMPTY);
  }

  void add(int source, int ticket, Survey part) {
    Round round = requireNonNull(rounds.get(ticket));
    round.awaited().remove(source);
    round.parts().add(part);
    if (round.awaited().isEmpty()) {
      parent.accept(new Message.Found(job, ticket, Survey.of(rounds.remove(ticket).parts())));
    }
  }

  void lost(int source, String reason) {
    List.copyOf(rounds.keySet()).forEach(ticket -> add(source, ticket, Survey.problem(reason)));
  }
}
