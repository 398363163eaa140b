package dev.convene.runtime.core.head;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.plan.placement.PoolHost;
import dev.convene.runtime.plan.placement.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One host of a pool, from the time it is asked to join until it is lost or drained. */
final class Member {
  /** In place of a Node's number, while the host is not in the tree. */
  static final int NO_NODE = -1;

  /** The steps of a host's life. One that loses its parent is {@code QUEUED} again. */
  enum Step {
    /** It waits for a parent, or for the root to start it. */
    QUEUED,
    /** The root runs the starter for it. */
    STARTING,
    /** It has a Node's number and a parent, and has not sent {@code Ready}. */
    ATTACHING,
    /** It is in the tree, but ranks of its former Nodes have not ended. */
    LINKED,
    UP,
    DRAINED,
    LOST
  }

  final HostEntry entry;

  /** The numbers that it has had before, under which it may still have ranks. */
  final List<Integer> formerNodes = new ArrayList<>();

  /** Each is told once: that the host is up, or why it is not. */
  final List<Consumer<Optional<String>>> waiters = new ArrayList<>();

  Step step = Step.QUEUED;
  int node = NO_NODE;
  Optional<String> address = Optional.empty();
  @Nullable Topology topology;
  boolean draining;

  /** What it has been told to end, while its link is still there. */
  Message.Leave.@Nullable Scope leaving;

  Member(HostEntry entry) {
    this.entry = entry;
  }

  String name() {
    return entry.name();
  }

  boolean isGone() {
    return step == Step.DRAINED || step == Step.LOST;
  }

  /** Whether it has been in the tree, and is on its way to another parent. */
  boolean isMoving() {
    return !formerNodes.isEmpty() || leaving == Message.Leave.Scope.LINKS;
  }

  /** Whether it is in the tree, and can be a parent. */
  boolean isLinked() {
    return (step == Step.LINKED || step == Step.UP) && leaving == null;
  }

  PoolHost asPoolHost() {
    return new PoolHost(entry, node, requireNonNull(topology));
  }
}
