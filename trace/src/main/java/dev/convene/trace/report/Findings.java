package dev.convene.trace.report;

import dev.convene.ranklog.log.CallCategory;
import dev.convene.trace.model.CallName;
import dev.convene.trace.model.NumberText;
import dev.convene.trace.replay.RankProfile;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/** The conclusions of an analysis, as sentences for the user. */
public final class Findings {
  /** A rank is named as slow if the waits that it caused exceed this share of all ranks' time. */
  private static final double NOTABLE_SHARE = 0.03;

  /** Those waits must also exceed the waits for any other rank by this factor. */
  private static final double NOTABLE_LEAD = 2;

  /** A job counts as hung only if its open calls exceed this share of all ranks' time. */
  private static final double STUCK_SHARE = 0.1;

  private final List<RankProfile> profiles;
  private final List<String> notes;
  private final boolean hasLostCalls;
  private final LongestWaits longestWaits;
  private final Map<CallName, RankProfile.Totals> calls = new LinkedHashMap<>();

  Findings(List<RankProfile> profiles, boolean hasLostCalls, List<String> notes) {
    this.profiles = profiles;
    this.notes = notes;
    this.hasLostCalls = hasLostCalls;
    longestWaits = new LongestWaits(profiles);
    for (RankProfile profile : profiles) {
      for (var call : profile.calls()) {
        RankProfile.Totals own = call.getValue();
        calls
            .computeIfAbsent(call.getKey(), _ -> new RankProfile.Totals())
            .add(own.count, own.time, own.bytes);
      }
    }
  }

  /** The sentences that the command prints. */
  public List<String> headlines() {
    return Stream.concat(Stream.of(timeInMpi(), waiting()), longestWaits.sentence().stream())
        .toList();
  }

  /** Where the time went, for the page. */
  String time() {
    return timeInMpi() + longestWaits.sentence().map(lines -> "; " + lines).orElse("");
  }

  LongestWaits longestWaits() {
    return longestWaits;
  }

  /** How much of the time went to MPI, and to which call. */
  private String timeInMpi() {
    String most =
        calls().stream()
            .filter(call -> call.getKey().category() != CallCategory.REGION)
            .filter(call -> call.getKey().category() != CallCategory.LIFECYCLE)
            .findFirst()
            .map(call -> ", most of all in " + call.getKey().text())
            .orElse("");
    return "%s ran for %s and spent %s of that in MPI%s"
        .formatted(
            NumberText.count(profiles.size(), "rank"),
            NumberText.time(sum(RankProfile::runtime) / profiles.size()),
            NumberText.percent(sum(RankProfile::inMpi), sum(RankProfile::runtime)),
            most);
  }

  /** Which rank the others wait for, and how much time that costs. */
  public String waiting() {
    if (isStuck()) {
      return stuck();
    } else if (hasLostCalls) {
      return "no rank is named as slow: a log is damaged or cut short, so waits cannot be followed to their cause";
    } else if (profiles.size() == 1) {
      return "only one rank was traced: there is no other for it to wait for";
    }
    long all = sum(RankProfile::runtime);
    RankProfile worst = byCausedWait().getFirst();
    if (slowRank().isPresent()) {
      return "the others wait for rank %d on %s: they lost %s to it, %s of all ranks' time, most of all in %s"
          .formatted(
              worst.rank().number(),
              worst.rank().header().host(),
              NumberText.time(worst.caused()),
              NumberText.percent(worst.caused(), all),
              worst.causedMostIn().text());
    }
    String most =
        ", and for rank %d alone %s"
            .formatted(worst.rank().number(), NumberText.percent(worst.caused(), all));
    return "no single rank holds the others up: waiting for late ranks took %s of the time%s"
        .formatted(
            NumberText.percent(sum(RankProfile::waiting), all), isNotable(worst) ? most : "");
  }

  /** What is missing from the trace, and which call each rank of an unfinished job was in. */
  public List<String> notes() {
    return notes;
  }

  Optional<RankProfile> slowRank() {
    List<RankProfile> worst = byCausedWait();
    boolean alone =
        worst.size() > 1
            && !hasLostCalls
            && !isStuck()
            && isNotable(worst.getFirst())
            && worst.getFirst().caused() > NOTABLE_LEAD * worst.get(1).caused();
    return alone ? Optional.of(worst.getFirst()) : Optional.empty();
  }

  /** The totals of all ranks, the longest first. */
  List<Map.Entry<CallName, RankProfile.Totals>> calls() {
    return calls.entrySet().stream()
        .sorted(Comparator.comparingLong(call -> -call.getValue().time))
        .toList();
  }

  /** Whether the job hung: calls that never returned took longer than all earlier waits. */
  boolean isStuck() {
    long stuck = sum(RankProfile::stuckTime);
    return stuck > sum(RankProfile::waiting) && stuck > STUCK_SHARE * sum(RankProfile::lifetime);
  }

  private String stuck() {
    List<Integer> ranks =
        profiles.stream()
            .filter(profile -> profile.stuckTime() > 0)
            .map(profile -> profile.rank().number())
            .toList();
    return "%s %s left waiting in MPI: calls that never returned took %s in all"
        .formatted(
            NumberText.ranks(ranks),
            ranks.size() == 1 ? "was" : "were",
            NumberText.time(sum(RankProfile::stuckTime)));
  }

  private boolean isNotable(RankProfile profile) {
    return profile.caused() > NOTABLE_SHARE * sum(RankProfile::runtime);
  }

  private List<RankProfile> byCausedWait() {
    return profiles.stream()
        .sorted(Comparator.comparingLong(RankProfile::caused).reversed())
        .toList();
  }

  private long sum(ToLongFunction<RankProfile> time) {
    return profiles.stream().mapToLong(time).sum();
  }
}
