package dev.convene.comm;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** An array that holds blocks in a random order, with gaps of zeros. */
final class Scattered {
  final int[] displacements;
  final int[] data;

  Scattered(SimulatedRank me, int[] counts, IntFunction<int[]> blockAt) {
    List<Integer> order = new ArrayList<>(IntStream.range(0, counts.length).boxed().toList());
    Collections.shuffle(order, me.own);
    displacements = new int[counts.length];
    data = new int[Arrays.stream(counts).sum() + 3 * counts.length];
    int next = 0;
    for (int block : order) {
      displacements[block] = next + me.own.nextInt(3);
      System.arraycopy(blockAt.apply(block), 0, data, displacements[block], counts[block]);
      next = displacements[block] + counts[block];
    }
  }

  int[] blank() {
    return new int[data.length];
  }
}
