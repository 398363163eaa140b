package dev.convene.runtime.plan.hosts;

import java.util.ArrayList;
import java.util.List;

/**
 * How a pool's Nodes are linked. They are numbered from the root, which lives with the Head, level
 * by level, so that every Node can work out any route.
 */
public record Tree(int size, int fanOut) {
  public static final int ROOT = 0;

  public int parent(int node) {
    return (node - 1) / fanOut;
  }

  public List<Integer> children(int node) {
    List<Integer> children = new ArrayList<>();
    for (long child = (long) node * fanOut + 1; child < size && children.size() < fanOut; child++) {
      children.add((int) child);
    }
    return children;
  }

  /** The next Node on the way, which at the goal is the goal. */
  public int toward(int from, int to) {
    for (int node = to; node > from; node = parent(node)) {
      if (parent(node) == from) {
        return node;
      }
    }
    return from == to ? from : parent(from);
  }

  /** Whether a Node is {@code top} or lies under it. */
  public boolean covers(int top, int node) {
    return above(top, node) == top;
  }

  /** The lowest Node that covers both. */
  public int above(int one, int other) {
    return one == other ? one : above(Math.min(one, other), parent(Math.max(one, other)));
  }
}
