package dev.convene.runtime.job;

import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * How a job is laid over hosts and their CPUs. {@link LayoutBuilder} makes one from the words that
 * users know.
 *
 * @param cpus the only cores to use on each host, counted in its own order; if empty, all
 * @param hwthreads whether hardware threads count in place of cores: as slots, and in {@code cpus}
 * @param seats the place of each rank; if there are any, the mapping and ranking are not used
 * @param universe the size that MPI_UNIVERSE_SIZE gives, if not the number of slots
 * @param options what only a command line can ask for, such as an exact dialect
 */
public record Layout(
    Mapping mapping,
    Ranking ranking,
    Binding binding,
    List<Integer> cpus,
    boolean hwthreads,
    Oversubscription oversubscription,
    List<Seat> seats,
    OptionalInt universe,
    Optional<Options> options) {
  public static final Layout DEFAULT = new LayoutBuilder().build();

  /** Whether a host may get more ranks than it has slots. */
  public enum Oversubscription {
    /** Allowed, except in a pool or batch, where the job can wait for slots. */
    UNSAID,
    ALLOWED,
    FORBIDDEN
  }

  /** Further options of a layout. They are opaque, and only Convene may implement this. */
  public interface Options {}

  /** A layout with no further options. */
  public Layout(
      Mapping mapping,
      Ranking ranking,
      Binding binding,
      List<Integer> cpus,
      boolean hwthreads,
      Oversubscription oversubscription,
      List<Seat> seats,
      OptionalInt universe) {
    this(
        mapping,
        ranking,
        binding,
        cpus,
        hwthreads,
        oversubscription,
        seats,
        universe,
        Optional.empty());
  }

  public Layout {
    cpus = List.copyOf(cpus);
    seats = List.copyOf(seats);
  }

  /** The level that counts as one slot: a core or a hardware thread. */
  public Level unit() {
    return hwthreads ? Level.HWTHREAD : Level.CORE;
  }

  /** Whether ranks may be bound to CPUs. */
  public boolean binds() {
    boolean implied = mapping.cpusPerRank() > 0 || mapping.level().orElse(Level.NODE) != Level.NODE;
    return namesCpus()
        || (binding instanceof Binding.Implied ? implied : !(binding instanceof Binding.Unbound));
  }

  /** Whether the layout names particular CPUs, and not only their number. */
  public boolean namesCpus() {
    return !cpus.isEmpty()
        || !seats.isEmpty()
        || binding instanceof Binding.Listed
        || (binding instanceof Binding.Pinned pinned && pinned.namesCpus());
  }

  /** A copy that forbids oversubscription. */
  public Layout strict() {
    return new Layout(
        mapping,
        ranking,
        binding,
        cpus,
        hwthreads,
        Oversubscription.FORBIDDEN,
        seats,
        universe,
        options);
  }

  /** A copy that allows oversubscription. */
  public Layout oversubscribed() {
    return new Layout(
        mapping,
        ranking,
        binding,
        cpus,
        hwthreads,
        Oversubscription.ALLOWED,
        seats,
        universe,
        options);
  }

  Layout mapped(Mapping other, Ranking order) {
    return new Layout(
        other, order, binding, cpus, hwthreads, oversubscription, seats, universe, options);
  }

  public Layout universe(int size) {
    return new Layout(
        mapping,
        ranking,
        binding,
        cpus,
        hwthreads,
        oversubscription,
        seats,
        OptionalInt.of(size),
        options);
  }
}
