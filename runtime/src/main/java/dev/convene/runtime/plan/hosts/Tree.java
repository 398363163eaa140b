package dev.convene.runtime.plan.hosts;

import java.util.ArrayList;
import java.util.List;

/**
 * The tree of a pool's Nodes. They are numbered level by level from the root, which shares a
 * process with the Head, so every Node can compute any route.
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

  /** The next Node on the path between two Nodes. If they are the same, it is that Node. */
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

  /** The lowest common ancestor of two Nodes. */
  public int above(int one, int other) {
    return one == other ? one : above(Math.min(one, other), parent(Math.max(one, other)));
  }
}
