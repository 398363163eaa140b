package dev.convene.runtime.inspect;

import static java.util.stream.Collectors.joining;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.RankSet;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A survey of stacks, as groups of ranks that are in the same place. The odd ones come first. */
public record Diagnosis(List<Group> groups, List<String> problems) {
  private static final int MAX_GROUPS = 18;
  private static final int MAX_PROBLEMS = 3;
  private static final int CALLERS_SHOWN = 3;

  /** Ranks of which the same can be said. */
  public record Group(
      RankSet ranks,
      List<String> hosts,
      Survey.State state,
      String waitsFor,
      Optional<Survey.Place> place) {}

  private record Key(Survey.State state, String waitsFor, Optional<Survey.Place> place) {}

  public static Diagnosis of(Survey survey) {
    Map<Key, List<Survey.Rank>> alike = new LinkedHashMap<>();
    Set<String> problems = new LinkedHashSet<>(survey.problems());
    for (Survey.Rank rank : survey.ranks()) {
      alike
          .computeIfAbsent(
              new Key(rank.state(), rank.waitsFor(), rank.place()), key -> new ArrayList<>())
          .add(rank);
      rank.place()
          .map(Survey.Place::problem)
          .filter(problem -> !problem.isEmpty())
          .ifPresent(problems::add);
    }
    List<Group> groups = new ArrayList<>();
    alike.forEach(
        (key, ranks) ->
            groups.add(
                new Group(
                    RankSet.of(ranks.stream().mapToInt(Survey.Rank::rank)),
                    ranks.stream().map(Survey.Rank::host).distinct().toList(),
                    key.state(),
                    key.waitsFor(),
                    key.place())));
    // Of two that are as few, the one that waits for nobody is the one that is waited for.
    groups.sort(
        Comparator.comparingInt((Group group) -> group.ranks().size())
            .thenComparing(Diagnosis::waits));
    return new Diagnosis(groups, List.copyOf(problems));
  }

  public List<String> lines() {
    List<String> lines = new ArrayList<>();
    groups.stream()
        .limit(groups.size() > MAX_GROUPS ? MAX_GROUPS - 1 : MAX_GROUPS)
        .map(Diagnosis::line)
        .forEach(lines::add);
    if (groups.size() > MAX_GROUPS) {
      lines.add(
          "and "
              + (groups.size() - MAX_GROUPS)
              + " more groups, which 'convene why --json' lists; the largest:");
      lines.add(line(groups.getLast()));
    }
    problems.stream()
        .limit(MAX_PROBLEMS)
        .map(problem -> "no stack: " + problem)
        .forEach(lines::add);
    return lines.stream().map(RawText::printable).toList();
  }

  private static boolean waits(Group group) {
    return !group.waitsFor().isEmpty()
        || group
            .place()
            .filter(
                place ->
                    place.call().startsWith("MPI_") || place.call().startsWith("Communicator."))
            .isPresent();
  }

  private static String line(Group group) {
    RankSet ranks = group.ranks();
    String hosts =
        " (on "
            + (group.hosts().size() > 3
                ? group.hosts().size() + " hosts"
                : String.join(", ", group.hosts()))
            + ")";
    if (group.state() == Survey.State.ENDED || group.state() == Survey.State.PENDING) {
      return ranks.subject("has", "have")
          + (group.state() == Survey.State.ENDED ? " ended" : " not been started")
          + hosts;
    }
    String where = group.place().map(Diagnosis::where).orElse("running");
    String more =
        group.state() == Survey.State.HELD
            ? ", held for a debugger"
            : group.waitsFor().isEmpty() ? "" : ", waiting " + group.waitsFor();
    return ranks.subject("is", "are") + " " + where + more + hosts;
  }

  private static String where(Survey.Place place) {
    if (!place.problem().isEmpty()) {
      return place.call();
    }
    List<String> callers = place.callers();
    return "in "
        + place.call()
        + (callers.isEmpty()
            ? ""
            : ", from " + callers.stream().limit(CALLERS_SHOWN).collect(joining(" < ")));
  }
}
