package dev.convene.runtime.core.head;

import dev.convene.runtime.core.message.Message;
import java.util.HashSet;
import java.util.Set;

/**
 * Sends the last status to the hosts of a rendezvous, until each has confirmed it or is gone.
 *
 * <p>One message down the tree is not enough: a host may be leaving before the Head knows of it,
 * and those under it then hear nothing until they have another parent.
 */
final class ExitAnnouncement {
  private final Head head;
  private final Message.ExitWith end;
  private final Runnable done;
  private final Set<Member> confirmed = new HashSet<>();

  /** The tree's epoch when the status was last sent. Each host that attaches raises the epoch. */
  private int sentAt = -1;

  private boolean finished;

  ExitAnnouncement(Head head, Message.ExitWith end, Runnable done) {
    this.head = head;
    this.end = end;
    this.done = done;
  }

  void confirmedBy(Member member) {
    confirmed.add(member);
    advance();
  }

  void advance() {
    int epoch = head.config().linking().tree().epoch();
    if (sentAt != epoch) {
      sentAt = epoch;
      head.send(end);
    }
    if (!finished && head.members().all().stream().noneMatch(this::isAwaited)) {
      finished = true;
      done.run();
    }
  }

  /** A host that a starter is still starting has no command that waits for the status. */
  private boolean isAwaited(Member member) {
    return !member.isGone()
        && !confirmed.contains(member)
        && (member.isLinked() || member.address.isPresent());
  }
}
