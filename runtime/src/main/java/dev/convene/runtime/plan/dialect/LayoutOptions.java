package dev.convene.runtime.plan.dialect;

import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.Level;
import java.util.List;
import java.util.Optional;

/**
 * What a {@link Layout} says besides its exported components.
 *
 * @param rankLevel the parts that the ranking goes over, if not those of the mapping
 * @param overload whether the user has let ranks outnumber the CPUs that they are bound to
 * @param threadSlots whether a host has a slot for each hardware thread, under Open MPI's mappers
 * @param hidesUniverse whether PMI tells no universe size
 * @param namesRanksPerHost whether {@code -N} has set the hosts' slots
 * @param programs the placement of each program, if they differ; else empty
 */
public record LayoutOptions(
    DialectRules dialect,
    Optional<Level> rankLevel,
    boolean overload,
    boolean threadSlots,
    boolean hidesUniverse,
    boolean namesRanksPerHost,
    List<Program> programs)
    implements Layout.Options {
  private static final LayoutOptions NONE =
      new LayoutOptions(
          DialectRules.CONVENE, Optional.empty(), false, false, false, false, List.of());

  /**
   * One program's placement.
   *
   * @param ownSlots whether its {@code -N} has set its slots, so that other programs take none
   */
  public record Program(Layout layout, boolean ownSlots) {}

  public static LayoutOptions of(Layout layout) {
    return layout.options().isPresent() ? (LayoutOptions) layout.options().get() : NONE;
  }

  /** The layout of one program of a job. Only the job's says whether it may oversubscribe. */
  public static Layout ofProgram(Layout job, int app) {
    List<Program> programs = of(job).programs;
    return app < programs.size() ? programs.get(app).layout() : job;
  }

  /** The layouts of a job's programs, or the one that they share. */
  public static List<Layout> ofPrograms(Layout job) {
    List<Program> programs = of(job).programs;
    return programs.isEmpty() ? List.of(job) : programs.stream().map(Program::layout).toList();
  }

  public LayoutOptions programs(List<Program> others) {
    return new LayoutOptions(
        dialect, rankLevel, overload, threadSlots, hidesUniverse, namesRanksPerHost, others);
  }

  /** The options of a spawned job. It is placed by Convene's rules, in its parent's universe. */
  public LayoutOptions ofChild() {
    return new LayoutOptions(
        NONE.dialect, NONE.rankLevel, false, false, hidesUniverse, false, List.of());
  }

  /** A copy of a layout with these options. */
  public Layout addTo(Layout layout) {
    return new Layout(
        layout.mapping(),
        layout.ranking(),
        layout.binding(),
        layout.cpus(),
        layout.hwthreads(),
        layout.oversubscription(),
        layout.seats(),
        layout.universe(),
        Optional.of(this));
  }
}
