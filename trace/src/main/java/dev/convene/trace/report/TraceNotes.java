package dev.convene.trace.report;

import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.LogHeader;
import dev.convene.trace.model.NumberText;
import dev.convene.trace.model.Trace;
import dev.convene.trace.replay.RankProfile;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The notes for the user: what is missing from a trace, and which call each rank of an unfinished
 * job was in.
 */
record TraceNotes(Trace trace, List<RankProfile> profiles) {
  private static final int MAX_STATES = 8;

  List<String> all() {
    Stream<Optional<String>> own =
        Stream.of(
            stop(false, "reached --trace-limit"), stop(true, "ran out of disk"), unfinished());
    return Stream.concat(trace.notes().stream(), own.flatMap(Optional::stream)).toList();
  }

  private Optional<String> stop(boolean diskFull, String cause) {
    List<Integer> ranks = new ArrayList<>();
    long first = Long.MAX_VALUE;
    for (RankProfile profile : profiles) {
      LogHeader header = profile.rank().header();
      if (header.stopped() != 0 && header.diskFull() == diskFull) {
        ranks.add(profile.rank().number());
        first = Math.min(first, profile.rank().time(header.stopped()));
      }
    }
    if (ranks.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        ("%s %s, so the timeline stops at %s of %s. The totals of calls are exact to the end;"
                + " waiting and messages are counted only that far")
            .formatted(
                NumberText.ranks(ranks),
                cause,
                NumberText.time(first),
                NumberText.time(trace.end())));
  }

  private Optional<String> unfinished() {
    Map<String, List<Integer>> states = new LinkedHashMap<>();
    for (RankProfile profile : profiles) {
      if (profile.rank().isUnfinished()) {
        states.computeIfAbsent(state(profile), _ -> new ArrayList<>()).add(profile.rank().number());
      }
    }
    if (states.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        (trace.manifest().ended() == 0 ? "where the logs end, " : "when the job ended, ")
            + states.entrySet().stream()
                .limit(MAX_STATES)
                .map(
                    state ->
                        NumberText.ranks(state.getValue())
                            + (state.getValue().size() == 1 ? " was " : " were ")
                            + state.getKey())
                .collect(Collectors.joining("; "))
            + (states.size() > MAX_STATES ? "; summary.json has the rest" : ""));
  }

  private static String state(RankProfile profile) {
    return profile.openCalls().isEmpty()
        ? "outside MPI"
        : profile.openCalls().stream()
            .map(TraceNotes::describe)
            .distinct()
            .collect(Collectors.joining(" and "));
  }

  private static String describe(RankProfile.OpenCall call) {
    boolean rooted = call.name().category() == CallCategory.COLLECTIVE;
    return "in "
        + call.name().text()
        + (call.peer() < 0 ? "" : (rooted ? " with root " : " with rank ") + call.peer());
  }
}
