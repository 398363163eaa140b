package dev.convene.runtime.core.node;

import dev.convene.runtime.core.exchange.RankState;
import dev.convene.runtime.core.platform.Processes;

/** One rank's process on this host. */
final class RankProcess {
  final RankState state;
  final Processes.Child child;
  final StderrTail stderrTail;

  /** When the Node learnt of the process's start, in microseconds. */
  long startedAt;

  /** Whether the rank's own process still runs. Other processes of its group may outlive it. */
  boolean running = true;

  RankProcess(RankState state, Processes.Child child, StderrTail stderrTail) {
    this.state = state;
    this.child = child;
    this.stderrTail = stderrTail;
  }

  int number() {
    return state.rank();
  }
}
