package dev.convene.trace.report;

import dev.convene.ranklog.log.CallCategory;
import dev.convene.trace.model.Name;
import dev.convene.trace.model.Words;
import dev.convene.trace.replay.Account;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;

/** What a trace shows, in plain words. */
public final class Findings {
  /** A rank is named if it cost the job this share of its time, and so much more than the next. */
  private static final double NOTABLE_SHARE = 0.03;

  private static final double NOTABLE_LEAD = 2;
  private static final double STUCK_SHARE = 0.1;

  private final List<Account> accounts;
  private final List<String> notes;
  private final Map<Name, Account.Total> calls = new LinkedHashMap<>();

  Findings(List<Account> accounts, List<String> notes) {
    this.accounts = accounts;
    this.notes = notes;
    for (Account account : accounts) {
      for (var call : account.calls()) {
        Account.Total own = call.getValue();
        calls
            .computeIfAbsent(call.getKey(), _ -> new Account.Total())
            .add(own.count, own.time, own.bytes);
      }
    }
  }

  /** How much of the time went to MPI, and to which call. */
  public String time() {
    String most =
        calls().stream()
            .filter(call -> call.getKey().category() != CallCategory.REGION)
            .filter(call -> call.getKey().category() != CallCategory.LIFECYCLE)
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
    if (isStuck()) {
      return stuck();
    } else if (accounts.size() == 1) {
      return "only one rank was traced: there is no other for it to wait for";
    }
    long all = sum(Account::runtime);
    Account worst = byBlame().getFirst();
    if (culprit().isPresent()) {
      return "the others wait for rank %d on %s: they lost %s to it, %s of all ranks' time, most of all in %s"
          .formatted(
              worst.rank().number(),
              worst.rank().header().host(),
              Words.time(worst.caused()),
              Words.percent(worst.caused(), all),
              worst.causedMostIn().text());
    }
    String most =
        ", and for rank %d alone %s"
            .formatted(worst.rank().number(), Words.percent(worst.caused(), all));
    return "no single rank holds the others up: waiting for late ranks took %s of the time%s"
        .formatted(Words.percent(sum(Account::waiting), all), isNotable(worst) ? most : "");
  }

  /** What is missing from the trace, and how an unfinished job stood. */
  public List<String> notes() {
    return notes;
  }

  Optional<Account> culprit() {
    List<Account> worst = byBlame();
    boolean alone =
        worst.size() > 1
            && !isStuck()
            && isNotable(worst.getFirst())
            && worst.getFirst().caused() > NOTABLE_LEAD * worst.get(1).caused();
    return alone ? Optional.of(worst.getFirst()) : Optional.empty();
  }

  /** The totals of all ranks, the longest first. */
  List<Map.Entry<Name, Account.Total>> calls() {
    return calls.entrySet().stream()
        .sorted(Comparator.comparingLong(call -> -call.getValue().time))
        .toList();
  }

  /** Whether calls that never returned took more than all the waiting before them. */
  private boolean isStuck() {
    long stuck = sum(Account::stuck);
    return stuck > sum(Account::waiting) && stuck > STUCK_SHARE * sum(Account::lifetime);
  }

  private String stuck() {
    List<Integer> ranks =
        accounts.stream()
            .filter(account -> account.stuck() > 0)
            .map(account -> account.rank().number())
            .toList();
    return "%s %s left waiting in MPI: calls that never returned took %s in all"
        .formatted(
            Words.ranks(ranks),
            ranks.size() == 1 ? "was" : "were",
            Words.time(sum(Account::stuck)));
  }

  private boolean isNotable(Account account) {
    return account.caused() > NOTABLE_SHARE * sum(Account::runtime);
  }

  private List<Account> byBlame() {
    return accounts.stream().sorted(Comparator.comparingLong(Account::caused).reversed()).toList();
  }

  private long sum(ToLongFunction<Account> time) {
    return accounts.stream().mapToLong(time).sum();
  }
}
