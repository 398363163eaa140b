package dev.convene.trace.report;

import dev.convene.ranklog.log.Header;
import dev.convene.ranklog.log.Role;
import dev.convene.trace.model.Name;
import dev.convene.trace.model.Trace;
import dev.convene.trace.model.Words;
import dev.convene.trace.replay.Account;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;

/** What a trace shows, in plain words. */
public final class Findings {
  /** A rank is named if it cost the job this share of its time, and so much more than the next. */
  private static final double NOTABLE_SHARE = 0.03;

  private static final double NOTABLE_LEAD = 2;
  private static final int MOST_STATES = 8;

  private final Trace trace;
  private final List<Account> accounts;
  private final List<String> notes;
  private final Map<Name, Account.Total> calls = new LinkedHashMap<>();

  Findings(Trace trace, List<Account> accounts) {
    this.trace = trace;
    this.accounts = accounts;
    notes = new ArrayList<>(trace.notes());
    for (Account account : accounts) {
      for (var call : account.calls()) {
        Account.Total own = call.getValue();
        calls
            .computeIfAbsent(call.getKey(), _ -> new Account.Total())
            .add(own.count, own.time, own.bytes);
      }
    }
    noteStop(false, "reached --trace-limit");
    noteStop(true, "ran out of disk");
    noteUnfinished();
  }

  /** How much of the time went to MPI, and to which call. */
  public String time() {
    String most =
        calls().stream()
            .filter(call -> call.getKey().role() != Role.REGION)
            .filter(call -> call.getKey().role() != Role.LIFECYCLE)
            .findFirst()
            .map(call -> ", most of all in " + call.getKey().text())
            .orElse("");
    return "%s ran for %s and spent %s of that in MPI%s"
        .formatted(
            Words.count(accounts.size(), "rank"),
            Words.time(sum(Account::runtime) / accounts.size()),
            Words.percent(sum(Account::inMpi), sum(Account::runtime)),
            most);
  }

  /** Whom the others wait for, and what that costs. */
  public String waiting() {
    long all = sum(Account::runtime);
    return culprit()
        .map(
            slow ->
                "the others wait for rank %d on %s: they lost %s to it, %s of all ranks' time, most of all in %s"
                    .formatted(
                        slow.rank().number(),
                        slow.rank().header().host(),
                        Words.time(slow.caused()),
                        Words.percent(slow.caused(), all),
                        slow.causedMostIn().text()))
        .orElse(
            "no single rank holds the others up: waiting for late ranks took %s of the time"
                .formatted(Words.percent(sum(Account::waiting), all)));
  }

  /** What is missing from the trace, and how an unfinished job stood. */
  public List<String> notes() {
    return notes;
  }

  void note(String text) {
    notes.add(text);
  }

  Optional<Account> culprit() {
    List<Account> worst =
        accounts.stream().sorted(Comparator.comparingLong(Account::caused).reversed()).toList();
    long first = worst.getFirst().caused();
    boolean notable =
        worst.size() > 1
            && first > NOTABLE_SHARE * sum(Account::runtime)
            && first > NOTABLE_LEAD * worst.get(1).caused();
    return notable ? Optional.of(worst.getFirst()) : Optional.empty();
  }

  /** The totals of all ranks, the longest first. */
  List<Map.Entry<Name, Account.Total>> calls() {
    return calls.entrySet().stream()
        .sorted(Comparator.comparingLong(call -> -call.getValue().time))
        .toList();
  }

  private long sum(ToLongFunction<Account> time) {
    return accounts.stream().mapToLong(time).sum();
  }

  private void noteStop(boolean diskFull, String cause) {
    List<Integer> ranks = new ArrayList<>();
    long first = Long.MAX_VALUE;
    for (Account account : accounts) {
      Header header = account.rank().header();
      if (header.stopped() != 0 && header.diskFull() == diskFull) {
        ranks.add(account.rank().number());
        first = Math.min(first, account.rank().time(header.stopped()));
      }
    }
    if (!ranks.isEmpty()) {
      note(
          ("%s %s, so the timeline stops at %s of %s. The totals of calls are exact to the end;"
                  + " waiting and messages are counted only that far")
              .formatted(Words.ranks(ranks), cause, Words.time(first), Words.time(trace.end())));
    }
  }

  private void noteUnfinished() {
    Map<String, List<Integer>> states = new LinkedHashMap<>();
    for (Account account : accounts) {
      if (account.rank().header().finalized() == 0) {
        states.computeIfAbsent(state(account), _ -> new ArrayList<>()).add(account.rank().number());
      }
    }
    if (!states.isEmpty()) {
      note(
          "when the job ended, "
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
  }

  static String state(Account account) {
    return account.openCalls().isEmpty()
        ? "outside MPI"
        : account.openCalls().stream()
            .map(Findings::describe)
            .distinct()
            .collect(Collectors.joining(" and "));
  }

  private static String describe(Account.OpenCall call) {
    boolean rooted = call.name().role() == Role.COLLECTIVE;
    return "in "
        + call.name().text()
        + (call.peer() < 0 ? "" : (rooted ? " with root " : " with rank ") + call.peer());
  }
}
