package dev.convene.trace.report;

import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.LogHeader;
import dev.convene.trace.model.Trace;
import dev.convene.trace.model.Words;
import dev.convene.trace.replay.Account;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What is missing from a trace, and how an unfinished job stood, as sentences. */
record Notes(Trace trace, List<Account> accounts) {
  private static final int MOST_STATES = 8;

  List<String> all() {
    Stream<Optional<String>> own =
        Stream.of(
            stop(false, "reached --trace-limit"), stop(true, "ran out of disk"), unfinished());
    return Stream.concat(trace.notes().stream(), own.flatMap(Optional::stream)).toList();
  }

  private Optional<String> stop(boolean diskFull, String cause) {
    List<Integer> ranks = new ArrayList<>();
    long first = Long.MAX_VALUE;
    for (Account account : accounts) {
      LogHeader header = account.rank().header();
      if (header.stopped() != 0 && header.diskFull() == diskFull) {
        ranks.add(account.rank().number());
        first = Math.min(first, account.rank().time(header.stopped()));
      }
    }
    if (ranks.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        ("%s %s, so the timeline stops at %s of %s. The totals of calls are exact to the end;"
                + " waiting and messages are counted only that far")
            .formatted(Words.ranks(ranks), cause, Words.time(first), Words.time(trace.end())));
  }

  private Optional<String> unfinished() {
    Map<String, List<Integer>> states = new LinkedHashMap<>();
    for (Account account : accounts) {
      if (account.rank().isUnfinished()) {
        states.computeIfAbsent(state(account), _ -> new ArrayList<>()).add(account.rank().number());
      }
    }
    if (states.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        (trace.manifest().ended() == 0 ? "where the logs end, " : "when the job ended, ")
            + states.entrySet().stream()
                .limit(MOST_STATES)
                .map(
                    state ->
                        Words.ranks(state.getValue())
                            + (state.getValue().size() == 1 ? " was " : " were ")
                            + state.getKey())
                .collect(Collectors.joining("; "))
            + (states.size() > MOST_STATES ? "; summary.json has the rest" : ""));
  }

  private static String state(Account account) {
    return account.openCalls().isEmpty()
        ? "outside MPI"
        : account.openCalls().stream()
            .map(Notes::describe)
            .distinct()
            .collect(Collectors.joining(" and "));
  }

  private static String describe(Account.OpenCall call) {
    boolean rooted = call.name().category() == CallCategory.COLLECTIVE;
    return "in "
        + call.name().text()
        + (call.peer() < 0 ? "" : (rooted ? " with root " : " with rank ") + call.peer());
  }
}
