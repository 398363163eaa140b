package dev.convene.runtime.core.inspect;

import dev.convene.runtime.job.PoolStatus;
import java.util.List;
import java.util.Map;

/**
 * A pool's hosts and jobs at one moment, with the state of each host. The API's {@link PoolStatus}
 * lacks those states, since a new component would break its users' record patterns.
 *
 * @param names those of the submitted jobs that have one, by their ids
 */
public record PoolSnapshot(
    List<HostRow> hosts, List<PoolStatus.JobStatus> jobs, Map<Integer, String> names) {

  /** A host. Only one that is {@code UP} has slots. */
  public record HostRow(String name, int slots, int busy, HostState state) {
    private PoolStatus.HostStatus status() {
      return new PoolStatus.HostStatus(name, slots, busy, state == HostState.LOST);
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

  /** What the API shows of it. */
  public PoolStatus status() {
    return new PoolStatus(hosts.stream().map(HostRow::status).toList(), jobs);
  }
}
