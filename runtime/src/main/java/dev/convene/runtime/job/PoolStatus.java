package dev.convene.runtime.job;

import java.time.Duration;
import java.util.List;

/** A pool's hosts and jobs at one moment. */
public record PoolStatus(List<HostStatus> hosts, List<JobStatus> jobs) {
  /** A host. Only one that is {@code UP} has slots. */
  public record HostStatus(String name, int slots, int busy, HostState state) {
    /** A host that is up or lost. */
    public HostStatus(String name, int slots, int busy, boolean lost) {
      this(name, slots, busy, lost ? HostState.LOST : HostState.UP);
    }

    public boolean lost() {
      return state == HostState.LOST;
    }
  }

  /** What a host is doing. */
  public enum HostState {
    /** It is being started, or is getting another parent in the tree. */
    JOINING,
    UP,
    /** It gets no new job, and leaves when no job needs it. */
    DRAINING,
    DRAINED,
    LOST
  }

  /**
   * A job.
   *
   * @param family the job that was submitted, which is this one unless it was spawned
   * @param ranks how many it has; while it waits, 0
   * @param age since it started, or while it waits, since it was submitted
   */
  public record JobStatus(
      int id, int family, State state, List<String> command, int ranks, int hosts, Duration age) {}

  /** What a job is doing. */
  public enum State {
    WAITING,
    RUNNING,
    ENDING
  }

  public PoolStatus {
    hosts = List.copyOf(hosts);
    jobs = List.copyOf(jobs);
  }

  /** How many slots all hosts have together. */
  public int slots() {
    return hosts.stream().mapToInt(HostStatus::slots).sum();
  }
}
