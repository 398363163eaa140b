package dev.convene.runtime.core.head;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Takes draining hosts out of the tree, and fails no job for it.
 *
 * <ol>
 *   <li>A draining host is out of the ledger, so it gets no new job. Its own jobs run to their end.
 *   <li>The jobs under it still need its links. So the hosts under it then get no new job either,
 *       and each moves to another parent when it is idle and has no children.
 *   <li>When no job is left at or under it, its process ends.
 * </ol>
 */
final class Drains {
  private final Head head;
  private final Membership members;
  private final Tree tree;

  Drains(Head head, Membership members) {
    this.head = head;
    this.members = members;
    tree = head.config().linking().tree();
  }

  /** Takes the steps that are possible now. Returns whether a host has been told to leave. */
  boolean advance() {
    List<Member> draining = members.inTree().stream().filter(member -> member.draining).toList();
    Set<Integer> busy = draining.isEmpty() ? Set.of() : busyNodes();
    Predicate<Member> idle =
        member -> member.step == Member.Step.UP && member.isLinked() && !busy.contains(member.node);
    Set<Integer> reserved = new HashSet<>();
    boolean changed = false;
    for (Member host : draining) {
      if (!idle.test(host)) {
        continue;
      }
      List<Member> below = host.node == Tree.ROOT ? List.of() : members.under(host.node);
      if (below.stream().allMatch(idle)) {
        below.forEach(member -> withdraw(member, Message.Leave.Scope.LINKS));
        if (host.node == Tree.ROOT) {
          members.drained(host);
        } else {
          leave(host, Message.Leave.Scope.HOST);
        }
        changed = true;
      } else {
        below.forEach(member -> reserved.add(member.node));
        changed |= moveLeaves(below, idle);
      }
    }
    head.ledger().keepClear(reserved);
    return changed;
  }

  /** The slots that jobs still hold on a draining host. */
  int busySlots(Member member) {
    int slots = 0;
    for (Message.Launch job : running()) {
      for (int host = 0; host < job.placement().hostCount(); host++) {
        if (job.placement().node(host) == member.node) {
          slots += JobDemand.slotsOn(job.spec(), job.placement(), host, member.asPoolHost());
        }
      }
    }
    return slots;
  }

  private boolean moveLeaves(List<Member> below, Predicate<Member> idle) {
    Set<Integer> parents = new HashSet<>();
    below.forEach(member -> parents.add(tree.parent(member.node)));
    List<Member> leaves =
        below.stream()
            .filter(
                member -> idle.test(member) && !member.draining && !parents.contains(member.node))
            .toList();
    if (leaves.isEmpty() || !members.attachments().hasRoom()) {
      return false;
    }
    leaves.forEach(member -> leave(member, Message.Leave.Scope.LINKS));
    return true;
  }

  private void leave(Member member, Message.Leave.Scope scope) {
    withdraw(member, scope);
    head.send(new Message.Leave(member.node, scope));
  }

  private void withdraw(Member member, Message.Leave.Scope scope) {
    member.leaving = scope;
    head.ledger().remove(member.node);
  }

  private Set<Integer> busyNodes() {
    Set<Integer> busy = new HashSet<>();
    running().forEach(job -> job.placement().hosts().forEach(host -> busy.add(host.node())));
    return busy;
  }

  private List<Message.Launch> running() {
    return head.jobs().filter(RunningJob::isRunning).map(RunningJob::launch).toList();
  }
}
