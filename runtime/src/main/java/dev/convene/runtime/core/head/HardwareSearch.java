package dev.convene.runtime.core.head;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.plan.placement.PoolHost;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Asks every Node for its GPUs, network cards and memory. A pool does so once, for the first job
 * that needs them, so other jobs pay nothing and cannot be held up by a driver that hangs.
 */
final class HardwareSearch {
  private final Head head;
  private final Set<Integer> answered = new HashSet<>();
  private final Map<JobFamily, Clock.Timer> notices = new HashMap<>();

  HardwareSearch(Head head) {
    this.head = head;
    head.send(new Message.FindHardware());
  }

  void found(Message.HardwareFound found) {
    answered.add(found.node());
    head.ledger().found(found);
  }

  /** Whether all hosts that are not lost have answered. */
  boolean isDone() {
    return answered.size() >= head.ledger().hostCount() && late().isEmpty();
  }

  /**
   * Whether a job must wait for the search. One that waits for long is told which hosts are late.
   */
  boolean holdsUp(JobFamily family) {
    if (isDone()) {
      forget(family);
      return false;
    }
    Duration time = family.spec().patience().stallAfter();
    notices.computeIfAbsent(family, _ -> head.clock().after(time, () -> tell(family, time)));
    return true;
  }

  void forget(JobFamily family) {
    notices.getOrDefault(family, Clock.Timer.NONE).cancel();
    notices.remove(family);
  }

  private List<HostEntry> late() {
    return head.ledger().hosts().stream()
        .filter(host -> !answered.contains(host.node()))
        .map(PoolHost::entry)
        .toList();
  }

  private void tell(JobFamily family, Duration time) {
    family
        .observer()
        .notice(
            "the search for GPUs on "
                + Hosts.names(late())
                + " has not ended after "
                + Times.format(time)
                + "; a driver may hang");
  }
}
