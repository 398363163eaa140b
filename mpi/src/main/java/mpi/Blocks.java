package mpi;

import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A buffer with a count and a displacement for each rank. As with an {@link Argument}, nothing is
 * checked until a rank uses it.
 *
 * @param block gives the block of an index
 * @param available the number of blocks that the arrays describe
 */
record Blocks(@Nullable Object buffer, IntFunction<Items> block, IntSupplier available) {
  /** In place of the argument of a rank that ignores it. */
  static final Blocks NONE = new Blocks(null, _ -> Items.NONE, () -> Integer.MAX_VALUE);

  /** In the forms of gatherv and scatterv that are for ranks other than the root. */
  static final Blocks ABSENT =
      new Blocks(
          null,
          _ -> Items.NONE,
          () -> {
            throw new MpiError(MPI.ERR_ARG, "the root must pass counts and displacements");
          });

  /** The displacements are in items. */
  static Blocks of(@Nullable Object buffer, int[] counts, int[] displacements, Datatype type) {
    return new Blocks(
        buffer,
        i -> {
          TypeMap map = type.committedMap();
          return new Items(
              buffer, displacements[i] * map.extent, MpiError.checkCount(counts[i]), map);
        },
        () -> Math.min(counts.length, displacements.length));
  }

  /** The displacements are in bytes. */
  static Blocks ofTypes(
      @Nullable Object buffer, int[] counts, int[] displacements, Datatype[] types) {
    return new Blocks(
        buffer,
        i ->
            MpiError.checkCount(counts[i]) == 0
                ? Items.NONE
                : new Items(buffer, displacements[i], counts[i], types[i].committedMap()),
        () -> Math.min(types.length, Math.min(counts.length, displacements.length)));
  }

  Items[] items(int ranks) {
    MpiError.checkLength(available.getAsInt(), ranks, "counts and displacements");
    Items[] items = new Items[ranks];
    Arrays.setAll(items, block);
    return items;
  }
}
