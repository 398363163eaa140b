package dev.convene.runtime.exchange;

import dev.convene.runtime.job.RankSet;
import java.util.BitSet;
import java.util.Optional;

/** One job in the Exchange. */
public final class Namespace {
  private final Exchange exchange;
  private final Roster roster;
  private final Supervisor supervisor;
  private final Member[] members;
  private final Facts facts;
  private final Quota quota = new Quota();
  private final Waits waits;
  private final Fences fences;
  private final Gets gets;
  private final Board jobBoard;
  private final Board hostBoard;

  Namespace(Exchange exchange, Roster roster, Waits waits, Supervisor supervisor) {
    this.exchange = exchange;
    this.roster = roster;
    this.waits = waits;
    this.supervisor = supervisor;
    members = new Member[roster.placement().size()];
    for (int rank = 0; rank < members.length; rank++) {
      members[rank] = new Member(this, rank);
    }
    facts = new Facts(roster);
    fences = new Fences(this);
    gets = new Gets(this);
    jobBoard = new Board(this);
    hostBoard = new Board(this);
  }

  public Roster roster() {
    return roster;
  }

  public Facts facts() {
    return facts;
  }

  /** The text values that PMI shares across the job. */
  public Board jobBoard() {
    return jobBoard;
  }

  /** The text values that PMI-2 shares within a host. */
  public Board hostBoard() {
    return hostBoard;
  }

  public Member member(int rank) {
    return members[rank];
  }

  /** Drops the job and its connections. */
  public void close() {
    for (Member member : members) {
      member.dismiss();
    }
    fences.close();
    exchange.forget(roster.name());
  }

  boolean has(int rank) {
    return rank >= 0 && rank < members.length;
  }

  int size() {
    return members.length;
  }

  Optional<Member> running(int rank) {
    return has(rank) && members[rank].isRunning() ? Optional.of(members[rank]) : Optional.empty();
  }

  /** Names ranks that others wait for, and among them those that have not joined. */
  String describe(BitSet awaited) {
    BitSet absent = new BitSet();
    awaited.stream().filter(rank -> !members[rank].hasJoined()).forEach(absent::set);
    String names =
        RankSet.of(awaited).named() + " on " + roster.placement().hostNameOf(awaited.nextSetBit(0));
    return absent.isEmpty()
        ? names
        : names + " (" + RankSet.of(absent).subject("has", "have") + " not called MPI_Init yet)";
  }

  Exchange exchange() {
    return exchange;
  }

  Supervisor supervisor() {
    return supervisor;
  }

  Quota quota() {
    return quota;
  }

  Waits waits() {
    return waits;
  }

  Fences fences() {
    return fences;
  }

  Gets gets() {
    return gets;
  }
}
