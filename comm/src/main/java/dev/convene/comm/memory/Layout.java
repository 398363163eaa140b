package dev.convene.comm.memory;

import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;

/**
 * Where the elements of a strided or an indexed slice lie. A message holds its blocks one after the
 * other. All positions and lengths are in elements, and no block is empty.
 */
public abstract sealed class Layout {
  final long blocks;

  private Layout(long blocks) {
    this.blocks = blocks;
  }

  /** The number of elements in all blocks. */
  public final long count() {
    return before(blocks);
  }

  /** Whether an element lies in two blocks. */
  public abstract boolean repeats();

  /** The block that holds this element of the message. */
  abstract long blockOf(long element);

  /** A block's position in the memory. */
  abstract long start(long block);

  /** The number of elements in the earlier blocks. */
  abstract long before(long block);

  /** The block that has this many blocks at lower positions. */
  abstract long ascending(long index);

  final long length(long block) {
    return before(block + 1) - before(block);
  }

  /** Blocks of one length, at equal distances. The stride may be negative. */
  public static final class Strided extends Layout {
    final long first;
    final long blockLength;
    final long stride;

    public Strided(long first, long blocks, long blockLength, long stride) {
      super(blocks);
      this.first = first;
      this.blockLength = blockLength;
      this.stride = stride;
    }

    @Override
    public boolean repeats() {
      return blocks > 1 && Math.abs(stride) < blockLength;
    }

    @Override
    long blockOf(long element) {
      return element / blockLength;
    }

    @Override
    long start(long block) {
      return first + block * stride;
    }

    @Override
    long before(long block) {
      return block * blockLength;
    }

    @Override
    long ascending(long index) {
      return stride < 0 ? blocks - 1 - index : index;
    }
  }

  /** Blocks at any positions, in any order. */
  public static final class Indexed extends Layout {
    private final long[] starts;
    private final long[] before;
    private final int[] ascending;

    public Indexed(long[] starts, int[] lengths) {
      super(starts.length);
      this.starts = starts;
      before = new long[starts.length + 1];
      for (int block = 0; block < starts.length; block++) {
        before[block + 1] = before[block] + lengths[block];
      }
      ascending =
          IntStream.range(0, starts.length)
              .boxed()
              .sorted(Comparator.comparingLong(block -> starts[block]))
              .mapToInt(Integer::intValue)
              .toArray();
    }

    @Override
    public boolean repeats() {
      for (int i = 1; i < ascending.length; i++) {
        if (starts[ascending[i - 1]] + length(ascending[i - 1]) > starts[ascending[i]]) {
          return true;
        }
      }
      return false;
    }

    @Override
    long blockOf(long element) {
      int found = Arrays.binarySearch(before, element);
      return found >= 0 ? found : -found - 2;
    }

    @Override
    long start(long block) {
      return starts[(int) block];
    }

    @Override
    long before(long block) {
      return before[(int) block];
    }

    @Override
    long ascending(long index) {
      return ascending[(int) index];
    }
  }
}
