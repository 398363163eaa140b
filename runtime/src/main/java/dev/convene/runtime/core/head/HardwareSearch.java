package dev.convene.runtime.core.head;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.plan.placement.PoolHost;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Asks every Node for its GPUs, network cards and memory. A pool does so once, for the first job
 * that needs them, so other jobs pay nothing and cannot be held up by a driver that hangs.
 */
final class HardwareSearch {
  private final Head head;
  private final Set<Integer> answered = new HashSet<>();
  private final Clock.Timer notice;

  /** The pool's user is told if a host has not answered after {@code stallAfter}. */
  HardwareSearch(Head head, Duration stallAfter) {
    this.head = head;
    notice = head.clock().after(stallAfter, () -> tellOfStall(stallAfter));
    head.send(new Message.FindHardware());
  }

  void found(Message.HardwareFound found) {
    answered.add(found.node());
    head.ledger().found(found);
    if (isDone()) {
      notice.cancel();
    }
  }

  /** Whether all hosts that are not lost have answered. */
  boolean isDone() {
    return answered.size() >= head.ledger().hostCount() && late().isEmpty();
  }

  private List<PoolHost> late() {
    return head.ledger().hosts().stream().filter(host -> !answered.contains(host.node())).toList();
  }

  private void tellOfStall(Duration time) {
    if (!isDone()) {
      String hosts = Hosts.names(late().stream().map(PoolHost::entry).toList());
      head.config()
          .notices()
          .accept(
              "the search for GPUs on "
                  + hosts
                  + " has not ended after "
                  + Times.format(time)
                  + "; a driver may hang");
    }
  }
}
