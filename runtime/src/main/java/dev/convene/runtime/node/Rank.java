package dev.convene.runtime.node;

import dev.convene.runtime.exchange.Member;
import dev.convene.runtime.platform.Processes;

/** One rank's process on this host. */
final class Rank {
  final Member member;
  final Processes.Child child;
  final LastWords lastWords = new LastWords();

  /** Whether its own process still runs. Others of its group may outlive it. */
  boolean running = true;

  Rank(Member member, Processes.Child child) {
    this.member = member;
    this.child = child;
  }

  int number() {
    return member.rank();
  }
}
