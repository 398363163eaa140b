package dev.convene.runtime.plan.hosts;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The tree of a pool's Nodes. The Head and each Node have a copy, from which they compute routes.
 *
 * <p>A Node joins as a leaf, under the next number, and keeps its parent for life. No number is
 * used again. So a parent's number is below its children's, the route between two Nodes never
 * changes, and a late message cannot reach a wrong Node. A Node that is gone stays in the tree, and
 * its parent drops what is sent to it.
 */
public final class Tree {
  /** The Node that shares a process with the Head. */
  public static final int ROOT = 0;

  /** How many Nodes a pool can number in its life. */
  public static final int MAX_NODES = 1 << 20;

  private int[] parents;
  private int epoch;

  /** The Nodes that a pool starts with, numbered level by level. */
  public Tree(int size, int fanOut) {
    parents = new int[size];
    epoch = size;
    for (int node = 1; node < size; node++) {
      parents[node] = (node - 1) / fanOut;
    }
  }

  /** A copy of the tree that has these {@link #parents}. */
  public Tree(List<Integer> parents) {
    this.parents = new int[parents.size()];
    for (int parent : parents) {
      this.parents[epoch++] = parent;
    }
  }

  /** How many Nodes have ever joined, which is also the number of the next. */
  public int epoch() {
    return epoch;
  }

  /** Adds a leaf, and returns its number. */
  public int add(int parent) {
    assert parent < epoch : "Node " + parent + " is not in the tree";
    if (epoch == parents.length) {
      parents = Arrays.copyOf(parents, 2 * epoch);
    }
    parents[epoch] = parent;
    return epoch++;
  }

  /** The parent of each Node, by its number. The root is its own. */
  public List<Integer> parents() {
    List<Integer> all = new ArrayList<>(epoch);
    for (int node = 0; node < epoch; node++) {
      all.add(parents[node]);
    }
    return all;
  }

  public int parent(int node) {
    assert node < epoch : "Node " + node + " is not in the tree of epoch " + epoch;
    return parents[node];
  }

  /** All children that a Node has ever had. */
  public List<Integer> children(int node) {
    List<Integer> children = new ArrayList<>();
    for (int child = node + 1; child < epoch; child++) {
      if (parents[child] == node) {
        children.add(child);
      }
    }
    return children;
  }

  /** How many links lie between a Node and the root. */
  public int depth(int node) {
    int depth = 0;
    for (int above = node; above != ROOT; above = parent(above)) {
      depth++;
    }
    return depth;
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
