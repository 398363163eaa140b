package dev.convene.runtime.core.inspect;

import dev.convene.buffer.NodeStats;
import dev.convene.buffer.ProcessStats;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * What the Nodes have found out about a job.
 *
 * @param problems the reasons why parts of the request could not be done
 */
public record Inspection(List<Rank> ranks, Map<String, NodeStats> hosts, List<String> problems) {
  public static final Inspection EMPTY = new Inspection(List.of(), Map.of(), List.of());

  /** How far a rank has got. */
  public enum State {
    /** It has not been started yet. */
    PENDING,
    /** It is held for a debugger. */
    HELD,
    /** It runs, and has not joined its job through PMIx or PMI. */
    STARTED,
    JOINED,
    FINALIZED,
    /** A signal or a debugger has stopped it. */
    STOPPED,
    ENDED,
    /** Its host does not answer. */
    UNKNOWN;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * The state of one rank.
   *
   * @param pid the pid of its program, which may run under a wrapper; 0 if it has none
   * @param waitsFor what it waits on Convene for, such as "in a fence"; or empty
   * @param stack its whole stack from the innermost frame out, if that was asked for
   * @param stderrTail the last lines of its stderr, if it is finalizing
   */
  public record Rank(
      int rank,
      String host,
      int pid,
      State state,
      String waitsFor,
      Optional<ProcessStats> sample,
      Optional<Place> place,
      List<RankGpu> gpus,
      List<StackFrame> stack,
      List<String> stderrTail) {
    /** A rank with no sample, no stack and no GPU. */
    public Rank(int rank, String host, int pid, State state, String waitsFor) {
      this(
          rank,
          host,
          pid,
          state,
          waitsFor,
          Optional.empty(),
          Optional.empty(),
          List.of(),
          List.of(),
          List.of());
    }

    public boolean isAlive() {
      return state != State.PENDING && state != State.ENDED && state != State.UNKNOWN;
    }

    public boolean isFinalizing() {
      return place.isPresent() && place.get().isFinalize();
    }

    public Rank with(int programsPid, State now) {
      return new Rank(
          rank, host, programsPid, now, waitsFor, sample, place, gpus, stack, stderrTail);
    }

    public Rank sampled(Optional<ProcessStats> stats) {
      return new Rank(rank, host, pid, state, waitsFor, stats, place, gpus, stack, stderrTail);
    }

    public Rank at(Place where, List<StackFrame> frames) {
      return new Rank(
          rank, host, pid, state, waitsFor, sample, Optional.of(where), gpus, frames, stderrTail);
    }

    public Rank withGpus(List<RankGpu> own) {
      return new Rank(rank, host, pid, state, waitsFor, sample, place, own, stack, stderrTail);
    }

    public Rank withStderr(List<String> lines) {
      return new Rank(rank, host, pid, state, waitsFor, sample, place, gpus, stack, lines);
    }
  }

  /**
   * Where a rank's main thread is, with the frames inside libraries folded away.
   *
   * @param call the function that the program's own code is in, or has called
   * @param callers that code, from the inside out
   * @param problem why there is no stack, in which case {@code call} is what Linux knows
   * @param advice what the stack lacks, and how to get that; or empty
   */
  public record Place(String call, List<StackFrame> callers, String problem, String advice) {
    static final String FINALIZE = "MPI_Finalize";

    public boolean isFinalize() {
      return call.equals(FINALIZE);
    }
  }

  public static Inspection problem(String text) {
    return new Inspection(List.of(), Map.of(), List.of(text));
  }

  public static Inspection of(List<Inspection> parts) {
    Inspection whole = new Inspection(new ArrayList<>(), new TreeMap<>(), new ArrayList<>());
    for (Inspection part : parts) {
      whole.ranks.addAll(part.ranks);
      whole.hosts.putAll(part.hosts);
      whole.problems.addAll(part.problems);
    }
    whole.ranks.sort(Comparator.comparingInt(Rank::rank));
    return whole;
  }
}
