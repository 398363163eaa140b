package dev.convene.runtime.core.node;

import dev.convene.runtime.core.exchange.RankState;
import dev.convene.runtime.core.platform.Processes;

/** One rank's process on this host. */
final class RankProcess {
  final RankState rankState;
  final Processes.Child child;
  final StderrTail stderrTail = new StderrTail();

  /** Whether its own process still runs. Others of its group may outlive it. */
  boolean running = true;

  RankProcess(RankState rankState, Processes.Child child) {
    this.rankState = rankState;
    this.child = child;
  }

  int number() {
    return rankState.rank();
  }
}
