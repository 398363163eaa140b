package dev.convene.runtime.core.exchange;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.RankValues;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.plan.HostPlan;
import dev.convene.runtime.plan.dialect.DialectRules.Trait;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** One job in the Exchange. Its ranks may be on this host, under it in the tree, or elsewhere. */
public final class Namespace {
  private static final int MAX_HOSTS_SHOWN = 4;

  private final Exchange exchange;
  private final JobOnHost onHost;

  private final JobReporter reporter;
  private final RankState[] rankStates;
  private final RankSet allRanks;
  private final ReservedKeys reservedKeys;
  private final MemoryBudget.Account memory;
  private final MessageQuota messageQuota;
  private final Quota quota;
  private final Clock clock;
  private final Gets gets;
  private final RemoteRanks remoteRanks;
  private final InitBarrier initBarrier = new InitBarrier(this);
  private final Events events = new Events(this);
  private final PmiKvs jobKvs;
  private final PmiKvs hostKvs;

  // The ranks at or under this Node that have ended, and those that had joined or failed.
  private final BitSet ended = new BitSet();
  private final BitSet joined = new BitSet();
  private final BitSet failed = new BitSet();

  private String directory = "";

  Namespace(Exchange exchange, JobOnHost onHost, JobReporter reporter, Clock clock) {
    this.exchange = exchange;
    this.onHost = onHost;
    this.reporter = reporter;
    this.clock = clock;
    memory = exchange.memory().account();
    quota = new Quota(memory, exchange::shortage);
    messageQuota =
        new MessageQuota(exchange.memory(), clock, stallAfter(), exchange.host(), this::notice);
    int[] ranks = plan().localRanks();
    rankStates = new RankState[ranks.length];
    Arrays.setAll(rankStates, local -> new RankState(this, ranks[local]));
    allRanks = RankSet.upTo(size());
    reservedKeys = new ReservedKeys(onHost, exchange.host(), this::directory);
    gets = new Gets(this);
    remoteRanks = new RemoteRanks(this);
    jobKvs = new PmiKvs(this);
    hostKvs = new PmiKvs(this);
    onHost.launch().parent().ifPresent(parent -> jobKvs.merge(parent.kvs(), true));
  }

  public JobOnHost onHost() {
    return onHost;
  }

  /** The job's temporary directory on this host. It is empty until that has been made. */
  public String directory() {
    return directory;
  }

  public void setDirectory(String path) {
    directory = path;
  }

  public MessageQuota messageQuota() {
    return messageQuota;
  }

  public HostPlan plan() {
    return onHost.plan();
  }

  public JobSpec spec() {
    return onHost.launch().spec();
  }

  public String name() {
    return onHost.name();
  }

  public Placement placement() {
    return onHost.placement();
  }

  public ReservedKeys reservedKeys() {
    return reservedKeys;
  }

  /** The text values that PMI shares across the job. */
  public PmiKvs jobKvs() {
    return jobKvs;
  }

  /** The text values that PMI-2 shares within a host. */
  public PmiKvs hostKvs() {
    return hostKvs;
  }

  /** A rank of this host. */
  public RankState rankState(int rank) {
    return rankStates[placement().localRankOf(rank)];
  }

  /** Notes that ranks at or under this Node have ended. */
  public void ended(RankSet ranks, Exit exit, RankSet whoJoined) {
    if (exit.status() != 0) {
      ranks.addTo(failed);
    }
    ranks.addTo(ended);
    whoJoined.addTo(joined);
    exchange.fences().review(this);
  }

  public void notice(String text) {
    reporter.notice(text);
  }

  public void deliver(Message.DeliverEvent event) {
    if (rankStates.length > 0) {
      events.deliver(event);
    }
  }

  /** Another job that this Node knows. */
  public Optional<Namespace> otherJob(String name) {
    return exchange.job(name);
  }

  /** Drops the job and its connections. */
  public void close() {
    for (RankState rankState : rankStates) {
      rankState.disconnect();
    }
    gets.close();
    exchange.forget(this);
    memory.close();
    messageQuota.close();
  }

  public boolean has(int rank) {
    return rank >= 0 && rank < size();
  }

  int size() {
    return placement().size();
  }

  RankSet allRanks() {
    return allRanks;
  }

  List<RankState> rankStates() {
    return Arrays.asList(rankStates);
  }

  /** The local ranks that meet a condition. */
  RankSet localRanks(Predicate<RankState> condition) {
    return RankSet.of(Arrays.stream(rankStates).filter(condition).mapToInt(RankState::rank));
  }

  RankValues valuesOf(int rank) {
    return plan().isHere(rank) ? rankState(rank) : remoteRanks.latest(rank);
  }

  Optional<RankState> running(int rank) {
    return has(rank) && plan().isHere(rank) && rankState(rank).isRunning()
        ? Optional.of(rankState(rank))
        : Optional.empty();
  }

  BitSet endedRanks() {
    return ended;
  }

  /** Whether the job goes on although a fence lacks the ended ones of these ranks. */
  boolean goesOnWithout(BitSet missing) {
    return spec().has(Feature.KEEP_GOING)
        || (LayoutOptions.of(spec().layout()).dialect().has(Trait.FINALIZED_RANK_FAILS_ONLY_FENCE)
            && missing.stream()
                .filter(ended::get)
                .allMatch(rank -> joined.get(rank) && !failed.get(rank)));
  }

  /** Fails the job, because a rank has ended while these others wait for it. */
  void endedWhileAwaited(int rank, RankSet waiting) {
    reporter.failed(
        new Failure.Deserted(rank, placement().hostNameOf(rank), joined.get(rank), waiting));
  }

  /** How long a wait may last before the user is told of it. */
  Duration stallAfter() {
    return spec().patience().stallAfter();
  }

  /** Tells the user that ranks have stalled. {@code what} continues "rank 0 has waited 30 s". */
  void reportStall(RankSet waiting, String what) {
    reportStall(waiting, what, List.of());
  }

  /** The same, with further lines. */
  void reportStall(RankSet waiting, String what, List<String> more) {
    String waited = waiting.subject("has", "have") + " waited " + Times.format(stallAfter());
    String below = more.isEmpty() ? "" : "\n" + String.join("\n", more);
    notice(waited + " " + what + "; the job goes on" + below);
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

  Exchange exchange() {
    return exchange;
  }

  JobReporter reporter() {
    return reporter;
  }

  /** The account of the {@link #quota}, and of the values that come from other hosts. */
  MemoryBudget.Account memory() {
    return memory;
  }

  Quota quota() {
    return quota;
  }

  Clock clock() {
    return clock;
  }

  Gets gets() {
    return gets;
  }

  RemoteRanks remoteRanks() {
    return remoteRanks;
  }

  InitBarrier initBarrier() {
    return initBarrier;
  }

  Events events() {
    return events;
  }
}
