package dev.convene.mpi;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import mpi.Datatype;
import mpi.MPI;
import mpi.MPIException;
import mpi.Status;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Compares random nested datatypes with plain lists of their elements, in a world of one rank. */
class DatatypesTest {
  /** Where the items start, in an array that leaves room on both sides. */
  private static final int ORIGIN = 1 << 15;

  /** A type of ints, and the indices that MPI's rules give it. */
  private record Model(Datatype type, List<Integer> indices, int lower, int upper) {
    List<Integer> items(int start, int count) {
      List<Integer> all = new ArrayList<>();
      for (int item = 0; item < count; item++) {
        for (int index : indices) {
          all.add(start + item * (upper - lower) + index);
        }
      }
      return all;
    }
  }

  @BeforeAll
  static void join() throws MPIException {
    MPI.Init(new String[0]);
    MPI.COMM_WORLD.setErrhandler(MPI.ERRORS_RETURN);
  }

  @AfterAll
  static void leave() throws MPIException {
    MPI.Finalize();
  }

  @Test
  void aMessageHoldsTheElementsOfTheTypeMapInOrder() throws MPIException {
    int[] numbers = new int[2 * ORIGIN];
    Arrays.setAll(numbers, i -> i - ORIGIN);
    for (int seed = 0; seed < 1000; seed++) {
      Random random = new Random(seed);
      Model model = draw(random, 3);
      Datatype type = model.type();
      type.commit();
      int count = 1 + random.nextInt(3);
      int[] wanted = model.items(0, count).stream().mapToInt(i -> i).toArray();
      int[] got = new int[wanted.length];

      Status status =
          MPI.COMM_WORLD.sendRecv(
              MPI.slice(numbers, ORIGIN), count, type, 0, 0, got, got.length, MPI.INT, 0, 0);

      assertThat(got).as("seed %d", seed).isEqualTo(wanted);
      assertThat(List.of(type.getLb(), type.getExtent(), status.getCount(type)))
          .as("seed %d", seed)
          .containsExactly(model.lower(), model.upper() - model.lower(), count);
    }
  }

  private static Model draw(Random random, int depth) throws MPIException {
    if (depth == 0) {
      return new Model(MPI.INT, List.of(0), 0, 1);
    }
    Model old = draw(random, random.nextInt(depth));
    int extent = old.upper() - old.lower();
    int blocks = 1 + random.nextInt(3);
    int[] lengths = random.ints(blocks, 1, 4).toArray();
    int[] starts = random.ints(blocks, -4, 5).toArray();
    return switch (random.nextInt(4)) {
      case 0 -> {
        int lower = random.nextInt(-2, 3);
        int upper = lower + random.nextInt(1, 6);
        Datatype resized = Datatype.createResized(old.type(), 4 * lower, 4 * (upper - lower));
        yield new Model(resized, old.indices(), lower, upper);
      }
      case 1 -> {
        int stride = starts[0];
        Arrays.fill(lengths, lengths[0]);
        Arrays.setAll(starts, block -> block * stride);
        Datatype vector = Datatype.createVector(blocks, lengths[0], stride, old.type());
        yield of(vector, old, lengths, starts, extent);
      }
      case 2 ->
          of(Datatype.createIndexed(lengths, starts, old.type()), old, lengths, starts, extent);
      default -> {
        int[] bytes = Arrays.stream(starts).map(start -> 4 * start).toArray();
        yield of(Datatype.createHIndexed(lengths, bytes, old.type()), old, lengths, starts, 1);
      }
    };
  }

  private static Model of(Datatype type, Model old, int[] lengths, int[] starts, int unit) {
    List<Integer> indices = new ArrayList<>();
    int lower = Integer.MAX_VALUE;
    int upper = Integer.MIN_VALUE;
    for (int block = 0; block < lengths.length; block++) {
      int first = starts[block] * unit + old.lower();
      indices.addAll(old.items(starts[block] * unit, lengths[block]));
      lower = Math.min(lower, first);
      upper = Math.max(upper, first + lengths[block] * (old.upper() - old.lower()));
    }
    return new Model(type, indices, lower, upper);
  }
}
