package dev.convene.runtime.job.options;

/**
 * How many GPUs each rank gets.
 *
 * @param count how many GPUs it sees
 * @param share how much it takes of each, where {@link #WHOLE} is all
 * @param fills whether the GPUs, and not the slots, say how many ranks a host gets
 */
public record GpuDemand(int count, int share, boolean fills) {
  /** A GPU is counted in millionths, so that three ranks of a third each fit one. */
  public static final int WHOLE = 1_000_000;

  /** The most GPUs for a rank, and the most ranks for a GPU. */
  public static final int MOST = 1000;

  public GpuDemand {
    if (count < 0 || count > MOST || share < WHOLE / MOST || share > WHOLE) {
      throw new IllegalArgumentException(
          "a rank may have up to " + MOST + " GPUs, and a GPU up to " + MOST + " ranks");
    }
  }

  /** A whole number of GPUs, or a fraction of one. */
  public static GpuDemand of(double gpus) {
    if (gpus > 0 && gpus < 1) {
      return new GpuDemand(1, (int) (gpus * WHOLE + 0.001), false);
    } else if (gpus != Math.rint(gpus)) {
      throw new IllegalArgumentException("a rank needs whole GPUs or a part of one, not " + gpus);
    }
    return new GpuDemand((int) gpus, WHOLE, false);
  }

  /** So many ranks on every GPU. */
  public static GpuDemand ranksPerGpu(int ranks) {
    return new GpuDemand(1, ranks < 1 ? 0 : WHOLE / ranks, true);
  }

  /** What a rank takes in all, in millionths of a GPU. */
  public int total() {
    return count * share;
  }

  /** How many GPUs so many ranks of one host need. */
  public long gpusFor(long ranks) {
    return Math.ceilDiv(ranks, WHOLE / share) * count;
  }
}
