package dev.convene.runtime.exchange;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.message.Message;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;

/**
 * One job in the Exchange, whether its ranks are on this host, under it in the tree, or elsewhere.
 */
public final class Namespace {
  private static final int MAX_HOSTS_SHOWN = 4;

  private final Exchange exchange;
  private final Roster roster;

  private final Supervisor supervisor;
  private final Member[] members;
  private final RankSet everyone;
  private final Facts facts;
  private final Quota quota = new Quota();
  private final Waits waits;
  private final Gets gets;
  private final Mirror mirror;
  private final RollCall rollCall = new RollCall(this);
  private final Events events = new Events(this);
  private final Board jobBoard;
  private final Board hostBoard;

  // Of the ranks at or under this Node: those that have ended, and those of them that had joined.
  private final BitSet ended = new BitSet();
  private final BitSet joined = new BitSet();

  Namespace(Exchange exchange, Roster roster, Waits waits) {
    this.exchange = exchange;
    this.roster = roster;

    this.waits = waits;
    supervisor = waits.supervisor();
    int[] ranks = roster.localRanks();
    members = new Member[ranks.length];
    Arrays.setAll(members, local -> new Member(this, ranks[local]));
    everyone = RankSet.upTo(size());
    facts = new Facts(roster);
    gets = new Gets(this);
    mirror = new Mirror(this);
    jobBoard = new Board(this);
    hostBoard = new Board(this);
    roster.launch().parent().ifPresent(parent -> jobBoard.merge(parent.board()));
  }

  public Roster roster() {
    return roster;
  }

  public String name() {
    return roster.name();
  }

  public Placement placement() {
    return roster.placement();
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

  /** A rank of this host. */
  public Member member(int rank) {
    return members[placement().localRankOf(rank)];
  }

  /** Ranks at or under this Node have ended. */
  public void ended(RankSet ranks, RankSet whoJoined) {
    ranks.addTo(ended);
    whoJoined.addTo(joined);
    exchange.fences().review(this);
  }

  public void notice(String text) {
    supervisor.notice(text);
  }

  public void tell(Message.Tell event) {
    if (members.length > 0) {
      events.tell(event);
    }
  }

  /** Another job that this Node knows. */
  public Optional<Namespace> neighbour(String name) {
    return exchange.job(name);
  }

  /** Drops the job and its connections. */
  public void close() {
    for (Member member : members) {
      member.dismiss();
    }
    gets.close();
    exchange.forget(this);
  }

  boolean has(int rank) {
    return rank >= 0 && rank < size();
  }

  int size() {
    return placement().size();
  }

  RankSet everyone() {
    return everyone;
  }

  List<Member> members() {
    return Arrays.asList(members);
  }

  Owner owner(int rank) {
    return roster.isHere(rank) ? member(rank) : mirror.owner(rank);
  }

  Optional<Member> running(int rank) {
    return has(rank) && roster.isHere(rank) && member(rank).isRunning()
        ? Optional.of(member(rank))
        : Optional.empty();
  }

  BitSet endedRanks() {
    return ended;
  }

  Failure desertion(int rank, RankSet waiting) {
    return new Failure.Deserted(rank, placement().hostNameOf(rank), joined.get(rank), waiting);
  }

  /** Names ranks that others wait for, their hosts, and those of them that have not joined. */
  String describe(RankSet awaited, RankSet absent) {
    List<String> hosts =
        awaited.stream()
            .map(placement()::hostOf)
            .distinct()
            .mapToObj(placement()::hostName)
            .toList();
    return awaited.named()
        + " on "
        + (hosts.size() > MAX_HOSTS_SHOWN ? hosts.size() + " hosts" : String.join(", ", hosts))
        + (absent.isEmpty()
            ? ""
            : " (" + absent.subject("has", "have") + " not called MPI_Init yet)");
  }

  boolean keepsGoing() {
    return roster.launch().spec().has(Feature.KEEP_GOING);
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

  Gets gets() {
    return gets;
  }

  Mirror mirror() {
    return mirror;
  }

  RollCall rollCall() {
    return rollCall;
  }

  Events events() {
    return events;
  }
}
