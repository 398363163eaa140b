package dev.convene.trace.model;

import static java.util.Objects.requireNonNull;

import dev.convene.ranklog.CommCatalog;
import dev.convene.ranklog.CommIdentity;
import dev.convene.ranklog.Member;
import dev.convene.ranklog.log.LogFile;
import dev.convene.trace.model.Lineage.Held;
import dev.convene.trace.model.Lineage.Offer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToIntFunction;

/** The communicators of all logs, merged, so that each is one thing however many ranks held it. */
final class Communicators {
  /** A communicator in a rank's hands: its id, and which of its groups the rank's peers are. */
  private record Use(long id, int peers) {}

  private record Waiting(LogFile log, Lineage lineage, Offer offer) {}

  private final Map<Long, Held> found = new LinkedHashMap<>();
  private final Map<Long, CommIdentity> identities = new HashMap<>();
  private final Map<LogFile, List<Use>> uses = new HashMap<>();
  private final Map<Long, Comm> merged = new HashMap<>();
  private final List<Comm> list = new ArrayList<>();
  private final Matchmaker matchmaker = new Matchmaker();
  private final List<Waiting> waiting = new ArrayList<>();
  private final ToIntFunction<Member> numbering;

  Communicators(List<LogFile> logs, Manifest manifest, ToIntFunction<Member> numbering)
      throws IOException {
    this.numbering = numbering;
    for (LogFile log : logs) {
      Lineage lineage = new Lineage(log, manifest.clockOf(log.header()));
      follow(log, lineage, lineage.advance());
    }
    while (!waiting.isEmpty()) {
      matchmaker.settle(waiting.stream().map(Waiting::offer).toList());
      List<Waiting> round = List.copyOf(waiting);
      waiting.clear();
      for (Waiting rank : round) {
        follow(rank.log(), rank.lineage(), Optional.of(rank.offer()));
      }
    }
    found.keySet().forEach(this::comm);
  }

  List<Comm> list() {
    return list;
  }

  List<Rank.View> viewsOf(LogFile log) {
    return requireNonNull(uses.get(log)).stream()
        .map(use -> new Rank.View(comm(use.id()), comm(use.id()).groups().get(use.peers())))
        .toList();
  }

  private void follow(LogFile log, Lineage lineage, Optional<Offer> first) throws IOException {
    for (Optional<Offer> offer = first; offer.isPresent(); offer = lineage.advance()) {
      Optional<CommIdentity> partner = matchmaker.partnerOf(offer.get());
      if (partner.isEmpty()) {
        waiting.add(new Waiting(log, lineage, offer.get()));
        return;
      }
      lineage.join(offer.get().side(), partner.get());
    }
    try {
      uses.put(log, lineage.held().stream().map(this::merge).toList());
    } catch (IllegalArgumentException e) {
      throw log.damaged("it disagrees with another log: " + e.getMessage());
    }
  }

  /** The groups are kept in the order in which their first holder had them. */
  private Use merge(Held held) {
    long id = held.identity().id();
    identities.merge(
        id,
        held.identity(),
        (one, other) -> CommCatalog.of(List.of(one, other)).identities().get(0));
    Held first = found.computeIfAbsent(id, _ -> held);
    if (first.parent().isEmpty() && held.parent().isPresent()) {
      // The spawned know nothing of where they were spawned from.
      found.put(
          id,
          new Held(first.identity(), held.parent(), held.madeBy(), first.local(), first.remote()));
    }
    return new Use(id, !held.remote().isEmpty() && held.local().equals(first.local()) ? 1 : 0);
  }

  private Comm comm(long id) {
    Comm comm = merged.get(id);
    if (comm == null) {
      Held held = requireNonNull(found.get(id));
      Optional<Comm> parent = held.parent().map(this::comm);
      List<int[]> groups =
          held.remote().isEmpty()
              ? List.of(numbers(held.local(), parent))
              : List.of(numbers(held.local(), parent), numbers(held.remote(), parent));
      String name = requireNonNull(identities.get(id)).name();
      comm = new Comm(list.size(), id, name, held.madeBy(), parent, groups);
      merged.put(id, comm);
      list.add(comm);
    }
    return comm;
  }

  /** A duplicate shares its parent's array. */
  private int[] numbers(List<Member> members, Optional<Comm> parent) {
    int[] numbers = members.stream().mapToInt(numbering).toArray();
    return parent
        .map(comm -> comm.groups().getFirst())
        .filter(group -> Arrays.equals(group, numbers))
        .orElse(numbers);
  }
}
