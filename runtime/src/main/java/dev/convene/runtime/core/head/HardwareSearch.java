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
  private final Map<SubmittedJob, Clock.Timer> notices = new HashMap<>();

  HardwareSearch(Head head) {
    this.head = head;
    head.send(new Message.FindHardware());
  }

  /** Asks a host that has joined since. */
  void ask(int node) {
    answered.remove(node);
    head.send(new Message.FindHardwareOn(node));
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
  boolean holdsUp(SubmittedJob job) {
    if (isDone()) {
      forget(job);
      return false;
    }
    Duration time = job.spec().patience().stallAfter();
    notices.computeIfAbsent(job, _ -> head.clock().after(time, () -> tell(job, time)));
    return true;
  }

  void forget(SubmittedJob job) {
    notices.getOrDefault(job, Clock.Timer.NONE).cancel();
    notices.remove(job);
  }

  private List<HostEntry> late() {
    return head.ledger().hosts().stream()
        .filter(host -> !answered.contains(host.node()))
        .map(PoolHost::entry)
        .toList();
  }

  private void tell(SubmittedJob job, Duration time) {
    job.observer()
        .notice(
            "the search for GPUs on "
                + Hosts.names(late())
                + " has not ended after "
                + Times.format(time)
                + "; a driver may hang");
  }
}
