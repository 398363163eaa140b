package dev.convene.runtime.core.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.message.Joiner;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;

/**
 * Finds a parent for each host that joins a running tree, be it new or an orphan.
 *
 * <p>The parent is a Node with fewer children than the fan-out, as near to the root as can be.
 * Hosts for which there is none wait until those ahead of them are linked. Orphans go first, since
 * their processes wait for only a short time. Where the starter works only on the root, the root
 * starts a host first, and the host then joins by its address.
 */
final class Attachments {
  /** A Node that can take another child. */
  private record Parent(int node, int depth, int children) {}

  private static final Comparator<Parent> BEST_FIRST =
      Comparator.comparingInt(Parent::depth)
          .thenComparingInt(Parent::children)
          .thenComparingInt(Parent::node);

  private final Head head;
  private final Membership members;
  private final Tree tree;
  private final Access access;
  private final Map<Integer, Member> starting = new HashMap<>();
  private int lastStart;

  Attachments(Head head, Membership members) {
    this.head = head;
    this.members = members;
    tree = head.config().linking().tree();
    access = head.config().linking().access();
  }

  /** Attaches or starts as many of the queued hosts as can be. */
  void advance() {
    List<Member> queued = new ArrayList<>();
    boolean anyAttaching = false;
    for (Member member : members.all()) {
      anyAttaching |= member.step == Member.Step.ATTACHING;
      if (member.step != Member.Step.QUEUED) {
        continue;
      }
      if (member.address.isPresent() || access.engine() == Access.Engine.SSH) {
        queued.add(member);
      } else if (starting.size() < access.fanOut()) {
        member.step = Member.Step.STARTING;
        starting.put(++lastStart, member);
        head.send(new Message.StartHost(lastStart, member.entry));
      }
    }
    if (!queued.isEmpty()) {
      queued.sort(Comparator.comparing(member -> !member.isMoving()));
      Queue<Parent> parents = parents(false);
      // A host under one that drains must move again, so that is the last choice.
      attach(queued, parents.isEmpty() && !anyAttaching ? parents(true) : parents);
    }
  }

  /** The host of a {@code StartHost} that has been answered. */
  Member started(int id) {
    return requireNonNull(starting.remove(id));
  }

  /** Whether a host could attach now, and not under one that drains. */
  boolean hasRoom() {
    return !parents(false).isEmpty();
  }

  private void attach(List<Member> queued, Queue<Parent> parents) {
    List<Joiner> joiners = new ArrayList<>();
    for (Member member : queued) {
      if (tree.epoch() >= Tree.MAX_NODES) {
        members.lose(
            member,
            "cannot attach host "
                + member.name()
                + ": hosts have joined this pool "
                + Tree.MAX_NODES
                + " times; start a new one");
      } else if (!parents.isEmpty()) {
        Parent parent = parents.remove();
        members.number(member, tree.add(parent.node()));
        joiners.add(new Joiner(member.node, parent.node(), member.entry, member.address));
        offer(parents, parent.node(), parent.children() + 1);
      }
    }
    if (!joiners.isEmpty()) {
      head.send(new Message.Attach(joiners));
    }
  }

  private Queue<Parent> parents(boolean alsoDraining) {
    Map<Integer, Integer> children = new HashMap<>();
    Set<Integer> draining = new HashSet<>();
    List<Integer> candidates = new ArrayList<>(List.of(Tree.ROOT));
    // A parent comes before its children.
    for (Member member : members.inTree()) {
      if (member.node != Tree.ROOT) {
        int parent = tree.parent(member.node);
        children.merge(parent, 1, Integer::sum);
        if (!alsoDraining && (member.draining || draining.contains(parent))) {
          draining.add(member.node);
        } else if (member.isLinked()) {
          candidates.add(member.node);
        }
      }
    }
    Queue<Parent> parents = new PriorityQueue<>(BEST_FIRST);
    candidates.forEach(node -> offer(parents, node, children.getOrDefault(node, 0)));
    return parents;
  }

  private void offer(Queue<Parent> parents, int node, int children) {
    if (children < access.fanOut()) {
      parents.add(new Parent(node, tree.depth(node), children));
    }
  }
}
