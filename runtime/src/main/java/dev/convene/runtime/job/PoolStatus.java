package dev.convene.runtime.job;

import java.time.Duration;
import java.util.List;

/** A pool's hosts and jobs at one moment. */
public record PoolStatus(List<HostStatus> hosts, List<JobStatus> jobs) {
  /** A host. One that takes no jobs, such as a lost or a drained one, has no slots. */
  public record HostStatus(String name, int slots, int busy, boolean lost) {}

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
