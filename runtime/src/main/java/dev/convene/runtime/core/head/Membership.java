package dev.convene.runtime.core.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.Countdown;
import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.core.inspect.PoolSnapshot;
import dev.convene.runtime.core.inspect.PoolSnapshot.HostState;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Host;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.options.AccessOptions;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.plan.hosts.Tree;
import dev.convene.runtime.plan.placement.Topology;
import dev.convene.runtime.text.Times;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The hosts of a pool, at the Head. It keeps the {@link SlotLedger}'s hosts equal to those that
 * take jobs.
 *
 * <p>The first hosts start each other, and the root reports them all in one {@code Ready}. Every
 * later one comes in the same way: it is queued, {@link Attachments} gives it a parent and a new
 * number, and it sends {@code Ready}. That holds for a host that is {@linkplain #add added}, and
 * for an <i>orphan</i>: a host under a lost one, which ends its ranks and joins again by its
 * address. {@link Drains} takes hosts out.
 *
 * <p>Invariants: no Node has more children than the fan-out. An orphan's slots come back, and the
 * jobs that had ranks on it end, only when those ranks have ended or the orphan is lost too.
 *
 * <p>Caveat: no job is admitted while a host moves to another parent, since the job would be sized
 * or refused for a pool that is smaller than it is about to be.
 */
public final class Membership {
  /**
   * How a pool's hosts are linked.
   *
   * @param tree the Head's own copy, which it keeps up to date
   * @param addresses by Node, the line of the {@code NodeAddress} of each first host that listens
   *     already, as at a rendezvous
   */
  public record Linking(
      Tree tree, Access access, Tolerance tolerance, Map<Integer, String> addresses) {}

  /** The end of a job, which waits for its ranks on orphans. */
  private record HeldEnd(Placement placement, Runnable end) {}

  private final Head head;
  private final Linking linking;
  private final int firstEpoch;

  /** By name, in the order in which they were first named. */
  private final Map<String, Member> members = new LinkedHashMap<>();

  /** By Node, in the order of their numbers. */
  private final Map<Integer, Member> inTree = new LinkedHashMap<>();

  /** The first hosts that are neither up nor lost yet, and those that {@link #awaitsReturns}. */
  private final Set<Member> firstPending = new HashSet<>();

  private final List<HeldEnd> heldEnds = new ArrayList<>();
  private final List<Runnable> answers = new ArrayList<>();

  // These three are made on first use, so that a plain launch does not load their classes.
  private @Nullable Attachments attachments;
  private @Nullable Drains drains;
  private @Nullable ExitAnnouncement announcement;

  private @Nullable Topology rootTopology;
  private String lastLoss = "the pool has no host left";
  private boolean moving;
  private boolean launched;

  /** Ends the wait for hosts that were lost before the launch. */
  private Clock.@Nullable Timer returnLimit;

  Membership(Head head) {
    this.head = head;
    linking = head.config().linking();
    firstEpoch = linking.tree().epoch();
    Member[] byNode = new Member[firstEpoch];
    for (Map.Entry<Integer, HostEntry> host : head.config().hosts().entrySet()) {
      Member member = new Member(host.getValue());
      member.address = Optional.ofNullable(linking.addresses().get(host.getKey()));
      byNode[host.getKey()] = member;
      // The Java API can give one host several Nodes.
      if (members.putIfAbsent(member.name(), member) != null) {
        members.put(member.name() + " " + host.getKey(), member);
      }
    }
    for (int node = 0; node < firstEpoch; node++) {
      if (byNode[node] != null) {
        number(byNode[node], node);
      }
    }
    firstPending.addAll(members.values());
  }

  /**
   * Adds hosts, or brings back some that were lost or drained. {@code done} runs when each is up or
   * has failed.
   *
   * @param addresses by a host's name, the line of the {@code NodeAddress} at which its process
   *     listens already. The pool's starter starts the others
   */
  public void add(List<HostEntry> hosts, Map<String, String> addresses, Consumer<Growth> done) {
    if (hosts.isEmpty()) {
      done.accept(new Growth(List.of(), List.of(), List.of()));
      return;
    }
    List<HostEntry> merged = Hosts.merged(hosts);
    Growth growth = new Growth(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    Countdown left = new Countdown(merged.size(), () -> done.accept(growth));
    Hosts known = known();
    for (HostEntry entry : merged) {
      Member old = find(known, entry.name());
      if (old != null && !old.isGone() && old.draining) {
        growth
            .failures()
            .add("host " + old.name() + " is still draining; add it when it is drained");
        answers.add(left::tick);
      } else if (old != null && old.step == Member.Step.UP && old.leaving == null) {
        growth.present().add(old.name());
        answers.add(left::tick);
      } else if (old != null && !old.isGone() && addresses.containsKey(entry.name())) {
        // The host's former process may be dead. If it takes no link, this one gets its place.
        Consumer<Growth> merge =
            later -> {
              growth.joined().addAll(later.joined());
              growth.present().addAll(later.present());
              growth.failures().addAll(later.failures());
              left.tick();
            };
        old.waiters.add(_ -> add(List.of(entry), addresses, merge));
      } else {
        Member member =
            old == null || old.isGone()
                ? queue(old == null ? entry : entry.name(old.name()), addresses.get(entry.name()))
                : old;
        List<String> names = member.equals(old) ? growth.present() : growth.joined();
        member.waiters.add(
            failure -> {
              failure.ifPresentOrElse(growth.failures()::add, () -> names.add(member.name()));
              left.tick();
            });
      }
    }
    changed();
  }

  /**
   * Gives hosts no new job, and ends the Node of each when its jobs have ended. Returns their
   * names. If one of them cannot be drained, none is.
   */
  public List<String> drain(List<String> names) throws JobException {
    Hosts known = known();
    Set<Member> named = new LinkedHashSet<>();
    for (String name : names) {
      Member member = requireNonNull(members.get(known.find(name).name()));
      if (member.step == Member.Step.LOST) {
        throw new JobException("host " + member.name() + " is lost, so there is nothing to drain");
      }
      named.add(member);
    }
    List<Member> fresh = named.stream().filter(member -> !member.draining).toList();
    if (!fresh.isEmpty()
        && members.values().stream()
            .allMatch(other -> named.contains(other) || other.draining || other.isGone())) {
      String last = Hosts.names(fresh.stream().map(member -> member.entry).toList());
      throw new JobException(
          (fresh.size() == 1
                  ? "host " + last + " is the last that takes jobs"
                  : "hosts " + last + " are the last that take jobs")
              + "; 'convene pool stop' ends the pool");
    }
    for (Member member : fresh) {
      member.draining = true;
      drains = drains == null ? new Drains(head, this) : drains;
      head.ledger().remove(member.node);
      head.config().events().hostDraining(member.name());
    }
    changed();
    return named.stream().map(Member::name).toList();
  }

  /** Tells every host the last status. {@code done} runs when each has heard it or is gone. */
  public void announceExit(Message.ExitWith end, Runnable done) {
    announcement = new ExitAnnouncement(head, end, done);
    announcement.advance();
  }

  /** Whether each of the first hosts is up or lost. */
  boolean hasStarted() {
    return rootTopology != null && firstPending.isEmpty();
  }

  /** Whether jobs can be admitted. */
  boolean isSettled() {
    return hasStarted() && !moving;
  }

  /** How many hosts the pool has had, the lost and drained ones too. */
  int size() {
    return members.size();
  }

  List<PoolSnapshot.HostRow> status() {
    return members.values().stream().map(this::status).toList();
  }

  /** Takes a message that is about hosts. Returns false for any other. */
  @SuppressWarnings("IfChainToSwitch") // A pattern switch takes milliseconds to link.
  boolean receive(Message message) {
    if (message instanceof Message.Ready ready) {
      ready(ready);
    } else if (message instanceof Message.Lost lost) {
      lost(lost.node(), lost.reason());
    } else if (message instanceof Message.FormerRanksEnded ended) {
      Member member = inTree.get(ended.node());
      if (member != null && member.step == Member.Step.LINKED) {
        up(member);
      }
    } else if (message instanceof Message.HostListens listens) {
      Member member = attachments().started(listens.id());
      member.address = Optional.of(listens.address());
      member.step = Member.Step.QUEUED;
    } else if (message instanceof Message.HostNotStarted failed) {
      lose(attachments().started(failed.id()), failed.reason());
    } else if (message instanceof Message.ExitHeard heard) {
      Member member = inTree.get(heard.node());
      if (member != null) {
        requireNonNull(announcement).confirmedBy(member);
      }
      return true;
    } else {
      return false;
    }
    changed();
    return true;
  }

  /** Whether an orphan may still have ranks of a job. */
  boolean hasOrphanedRanks(Placement placement) {
    if (!moving) {
      return false;
    }
    Set<Integer> former = new HashSet<>();
    members.values().forEach(member -> former.addAll(member.formerNodes));
    return placement.hosts().stream().anyMatch(host -> former.contains(host.node()));
  }

  /** Runs {@code end} when {@link #hasOrphanedRanks} is no longer true. */
  void afterOrphanedRanks(Placement placement, Runnable end) {
    heldEnds.add(new HeldEnd(placement, end));
  }

  /** A job has been launched, so a later loss is for its restart to deal with. */
  void launched() {
    launched = true;
  }

  /** A job's ranks have ended, so a draining host may be able to leave. */
  void ranksEnded() {
    if (drains != null && drains.advance()) {
      changed();
    }
  }

  Collection<Member> all() {
    return members.values();
  }

  Collection<Member> inTree() {
    return inTree.values();
  }

  /** The hosts under a Node. */
  List<Member> under(int top) {
    return inTree.values().stream()
        .filter(member -> member.node != top && linking.tree().covers(top, member.node))
        .toList();
  }

  Attachments attachments() {
    if (attachments == null) {
      attachments = new Attachments(head, this);
    }
    return attachments;
  }

  void number(Member member, int node) {
    member.node = node;
    member.step = Member.Step.ATTACHING;
    inTree.put(node, member);
  }

  void drained(Member member) {
    takeOut(member, Member.Step.DRAINED);
    head.config().events().hostDrained(member.name());
  }

  void lose(Member member, String reason) {
    markLost(member, reason);
    boolean goesOn = !isEmpty() && !head.isBroken();
    if (goesOn && head.isShared()) {
      head.config().notices().accept(reason + "\nthe pool goes on with its other hosts");
    } else if (goesOn && !launched && linking.tolerance().spares().contains(member.name())) {
      head.config().notices().accept(reason + "\nthe job goes on without this spare host");
    }
  }

  private void markLost(Member member, String reason) {
    takeOut(member, Member.Step.LOST);
    member.formerNodes.clear();
    lastLoss = reason;
    head.config().events().hostLost(member.name(), reason);
    if (awaitsReturns() && linking.tolerance().needsForStart(member.name())) {
      awaitReturn(member, reason);
    } else {
      if (isNeededForStart(member)) {
        head.breakPool(reason);
      }
      firstPending.remove(member);
    }
    answer(member, Optional.of(reason));
  }

  /**
   * Whether the launch waits for a host that is lost now, since the job needs all but its spares.
   */
  private boolean awaitsReturns() {
    return linking.tolerance().returns() && !launched && announcement == null && !head.isBroken();
  }

  private void awaitReturn(Member member, String reason) {
    firstPending.add(member);
    String limit = Times.format(linking.access().startTimeout());
    head.config()
        .notices()
        .accept(reason + "\nwaiting up to " + limit + " for " + member.name() + " to come back");
    if (returnLimit == null) {
      returnLimit = head.clock().after(linking.access().startTimeout(), this::giveUpReturns);
    }
  }

  private void giveUpReturns() {
    List<HostEntry> absent =
        members.values().stream().filter(firstPending::contains).map(each -> each.entry).toList();
    head.breakPool(
        lastLoss
            + "\nthe job still lacks "
            + Hosts.names(absent)
            + " after "
            + Times.format(linking.access().startTimeout())
            + "; --start-timeout sets that limit");
    changed();
  }

  private boolean isNeededForStart(Member member) {
    return firstPending.contains(member) && linking.tolerance().needsForStart(member.name());
  }

  private Member queue(HostEntry entry, @Nullable String address) {
    Member former = members.get(entry.name());
    boolean returns = linking.tolerance().returns();
    // The job was sized for the former one's slots.
    Member member =
        new Member(
            returns && former != null
                ? former.entry
                : AccessOptions.withDefaultSlots(linking.access(), entry));
    member.address = Optional.ofNullable(address);
    members.put(entry.name(), member);
    if (former != null && firstPending.remove(former)) {
      firstPending.add(member);
    }
    // As at the start, Slurm accounts only for the ranks of a Node that srun has started.
    if (address == null
        && Hosts.isOwn(entry.name(), head.config().host())
        && linking.access().engine() != Access.Engine.SLURM
        && !inTree.containsKey(Tree.ROOT)) {
      number(member, Tree.ROOT);
    } else {
      attachments();
    }
    return member;
  }

  private void ready(Message.Ready ready) {
    if (ready.hosts().containsKey(Tree.ROOT)) {
      rootTopology = ready.hosts().get(Tree.ROOT).topology();
    }
    // The report may name a Node that has been lost since.
    for (Member member : members.values()) {
      Host host = ready.hosts().get(member.node);
      if (host != null) {
        member.topology = host.topology();
        member.address = Optional.ofNullable(ready.addresses().get(member.node));
        member.step = Member.Step.LINKED;
        if (member.formerNodes.isEmpty()) {
          up(member);
        }
      }
    }
  }

  private void up(Member member) {
    member.step = Member.Step.UP;
    member.formerNodes.clear();
    firstPending.remove(member);
    if (returnLimit != null && firstPending.isEmpty()) {
      returnLimit.cancel();
      returnLimit = null;
    }
    if (!member.draining) {
      head.hostIsUp(member.asPoolHost());
    }
    head.config().events().hostReady(member.name());
    answer(member, Optional.empty());
  }

  /** The jobs that had ranks at or under the Node are failed by its parent. */
  private void lost(int node, String reason) {
    Member member = inTree.get(node);
    if (member == null) {
      return;
    }
    boolean reattaches =
        linking.tolerance().returns()
            || hasFailedWithOthers(member)
            || (linking.tolerance().losses() && !head.isBroken() && !isNeededForStart(member));
    for (Member orphan : under(node)) {
      if (reattaches) {
        queueAgain(orphan);
      } else {
        markLost(orphan, reason);
      }
    }
    if (member.leaving == Message.Leave.Scope.HOST) {
      drained(member);
    } else if (member.leaving == Message.Leave.Scope.LINKS || hasFailedWithOthers(member)) {
      queueAgain(member);
    } else {
      lose(member, reason);
    }
  }

  /** The one srun for all first hosts fails as a whole, so each of them gets its own then. */
  private boolean hasFailedWithOthers(Member member) {
    return !linking.tolerance().needsAllForStart()
        && linking.access().engine() == Access.Engine.SLURM
        && member.step == Member.Step.ATTACHING
        && member.node < firstEpoch
        && firstEpoch > 2;
  }

  private void queueAgain(Member member) {
    if (member.leaving == Message.Leave.Scope.HOST) {
      drained(member);
      return;
    } else if (member.step == Member.Step.UP) {
      member.formerNodes.add(member.node);
    }
    takeOut(member, Member.Step.QUEUED);
    attachments();
  }

  private void takeOut(Member member, Member.Step next) {
    inTree.remove(member.node);
    head.ledger().remove(member.node);
    member.node = Member.NO_NODE;
    member.leaving = null;
    member.step = next;
  }

  /** The waiters run in {@link #changed}, since they may start jobs or add hosts. */
  private void answer(Member member, Optional<String> failure) {
    for (Consumer<Optional<String>> waiter : member.waiters) {
      answers.add(() -> waiter.accept(failure));
    }
    member.waiters.clear();
  }

  private boolean isEmpty() {
    for (Member member : members.values()) {
      if (!member.isGone()) {
        return false;
      }
    }
    return true;
  }

  /** Takes every step that follows from a change. */
  private void changed() {
    if (rootTopology != null) {
      Member own = inTree.get(Tree.ROOT);
      if (own != null && own.step == Member.Step.ATTACHING) {
        own.topology = rootTopology;
        up(own);
      }
      if (attachments != null) {
        attachments.advance();
      }
      if (drains != null) {
        drains.advance();
      }
    }
    if (isEmpty()) {
      head.breakPool(lastLoss);
    }
    moving = false;
    for (Member member : members.values()) {
      moving |= member.isMoving();
      head.ledger().putLast(member.node);
    }
    for (Iterator<HeldEnd> each = heldEnds.iterator(); each.hasNext(); ) {
      HeldEnd held = each.next();
      if (!hasOrphanedRanks(held.placement())) {
        each.remove();
        answers.add(held.end());
      }
    }
    if (announcement != null) {
      announcement.advance();
    }
    head.readmit();
    while (!answers.isEmpty()) {
      answers.removeFirst().run();
    }
  }

  private Hosts known() {
    List<HostEntry> entries = members.values().stream().map(member -> member.entry).toList();
    return new Hosts(entries, head.config().host(), "the pool");
  }

  private @Nullable Member find(Hosts known, String name) {
    try {
      return members.get(known.find(name).name());
    } catch (JobException notInThePool) {
      return null;
    }
  }

  private PoolSnapshot.HostRow status(Member member) {
    HostState state =
        switch (member.step) {
          case LOST -> HostState.LOST;
          case DRAINED -> HostState.DRAINED;
          default -> member.draining ? HostState.DRAINING : HostState.JOINING;
        };
    int busy = state == HostState.DRAINING ? requireNonNull(drains).busySlots(member) : 0;
    return head.ledger()
        .status(member.node)
        .orElse(new PoolSnapshot.HostRow(member.name(), 0, busy, state));
  }
}
