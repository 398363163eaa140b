package dev.convene.trace.model;

import dev.convene.ranklog.CommIdentity;
import dev.convene.ranklog.Member;
import dev.convene.ranklog.log.CommDefinition.Origin;
import dev.convene.trace.model.Lineage.Offer;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Finds the other side of each inter-communicator, as the two leaders' swap would have. Where the
 * logs do not name the members, as after a spawn, it is the fitting side that was made nearest in
 * time.
 */
final class Matchmaker {
  private record Pair(Offer one, Offer other) {
    boolean isCertain() {
      return !one.expected().contains(Lineage.STRANGER);
    }

    long distance() {
      return isCertain() ? -1 : Math.abs(one.time() - other.time());
    }
  }

  private final Map<Long, CommIdentity> partners = new HashMap<>();

  Optional<CommIdentity> partnerOf(Offer offer) {
    return Optional.ofNullable(partners.get(offer.side().id()));
  }

  /** Gives at least one of these sides a partner, if need be one of which nothing is known. */
  void settle(Collection<Offer> offers) {
    Map<Long, Offer> sides = new HashMap<>();
    offers.forEach(offer -> sides.putIfAbsent(offer.side().id(), offer));
    List<Pair> pairs =
        sides.values().stream()
            .flatMap(one -> sides.values().stream().map(other -> new Pair(one, other)))
            .filter(Matchmaker::fits)
            .sorted(Comparator.comparingLong(Pair::distance))
            .toList();
    if (pairs.isEmpty()) {
      Offer first = Collections.min(sides.values(), Comparator.comparingLong(Offer::time));
      long id = first.side().id();
      partners.put(
          id, new CommIdentity(~id, CommIdentity.Kind.REMOTE, List.of(), first.expected(), ""));
    }
    for (Pair pair : pairs) {
      CommIdentity one = pair.one().side();
      CommIdentity other = pair.other().side();
      // A guess may be bettered by a side that is offered only once another has been settled.
      boolean safe = pair.isCertain() || pair.equals(pairs.getFirst());
      if (safe && !partners.containsKey(one.id()) && !partners.containsKey(other.id())) {
        partners.put(one.id(), other);
        partners.put(other.id(), one);
      }
    }
  }

  private static boolean fits(Pair pair) {
    Offer one = pair.one();
    Offer other = pair.other();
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

  /** A stranger may be anyone but a member of the same side. */
  private static boolean expects(Offer offer, List<Member> members) {
    List<Member> expected = offer.expected();
    List<Member> own = offer.side().members();
    return expected.size() == members.size()
        && IntStream.range(0, members.size())
            .allMatch(
                i ->
                    expected.get(i).equals(Lineage.STRANGER)
                        ? !own.contains(members.get(i))
                        : expected.get(i).equals(members.get(i)));
  }
}
