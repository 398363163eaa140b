package dev.convene.trace.model;

import dev.convene.ranklog.CommIdentity;
import dev.convene.ranklog.Member;
import dev.convene.ranklog.log.CommDefinition.Origin;
import dev.convene.trace.model.CommHistory.PendingSide;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Pairs the two sides of each inter-communicator. If the logs identify the remote members, the
 * match is certain. If they do not, as after a spawn, the partner is the compatible side that was
 * created nearest in time.
 */
final class InterCommMatcher {
  private record Pair(PendingSide one, PendingSide other) {
    boolean isCertain() {
      return !one.expected().contains(CommHistory.UNKNOWN_MEMBER);
    }

    long distance() {
      return isCertain() ? -1 : Math.abs(one.time() - other.time());
    }
  }

  private final Map<Long, CommIdentity> partners = new HashMap<>();

  Optional<CommIdentity> partnerOf(PendingSide pending) {
    return Optional.ofNullable(partners.get(pending.side().id()));
  }

  /**
   * Gives at least one of the sides a partner. If no pair is compatible, the earliest side gets a
   * placeholder, because its partner left no log.
   */
  void match(Collection<PendingSide> pendingSides) {
    Map<Long, PendingSide> sides = new HashMap<>();
    pendingSides.forEach(pending -> sides.putIfAbsent(pending.side().id(), pending));
    List<Pair> pairs =
        sides.values().stream()
            .flatMap(one -> sides.values().stream().map(other -> new Pair(one, other)))
            .filter(InterCommMatcher::fits)
            .sorted(Comparator.comparingLong(Pair::distance))
            .toList();
    if (pairs.isEmpty()) {
      PendingSide first =
          Collections.min(sides.values(), Comparator.comparingLong(PendingSide::time));
      long id = first.side().id();
      partners.put(
          id, new CommIdentity(~id, CommIdentity.Kind.REMOTE, List.of(), first.expected(), ""));
    }
    for (Pair pair : pairs) {
      CommIdentity one = pair.one().side();
      CommIdentity other = pair.other().side();
      // Accept only the best guess of a round: a better partner may appear once ranks resume.
      boolean safe = pair.isCertain() || pair.equals(pairs.getFirst());
      if (safe && !partners.containsKey(one.id()) && !partners.containsKey(other.id())) {
        partners.put(one.id(), other);
        partners.put(other.id(), one);
      }
    }
  }

  private static boolean fits(Pair pair) {
    PendingSide one = pair.one();
    PendingSide other = pair.other();
    return counterpart(one.origin()) == other.origin()
        && expects(one, other.side().members())
        && expects(other, one.side().members());
  }

  private static Origin counterpart(Origin origin) {
    return switch (origin) {
      case BY_SPAWNING -> Origin.BY_BEING_SPAWNED;
      case BY_BEING_SPAWNED -> Origin.BY_SPAWNING;
      default -> origin;
    };
  }

  /**
   * Whether a side expects these members. An unknown member matches any process of another side.
   */
  private static boolean expects(PendingSide pending, List<Member> members) {
    List<Member> expected = pending.expected();
    List<Member> own = pending.side().members();
    return expected.size() == members.size()
        && IntStream.range(0, members.size())
            .allMatch(
                i ->
                    expected.get(i).equals(CommHistory.UNKNOWN_MEMBER)
                        ? !own.contains(members.get(i))
                        : expected.get(i).equals(members.get(i)));
  }
}
