package dev.convene.runtime.job;

import java.util.List;
import java.util.OptionalInt;

/** The place of one rank, as a rankfile gives it. With no spots, the rank is not bound. */
public record Seat(String host, List<Spot> spots) {
  public Seat {
    spots = List.copyOf(spots);
  }

  /**
   * Some cores, counted in the host's own order.
   *
   * @param inPackage the package within which they are counted, if not within the host
   * @param cores if empty, all of them
   */
  public record Spot(OptionalInt inPackage, List<Integer> cores) {
    public Spot {
      cores = List.copyOf(cores);
    }
  }
}
