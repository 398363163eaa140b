package dev.convene.runtime.core.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.job.RankSet;
import dev.convene.runtime.text.Times;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/**
 * The processes of a job on this host that SIGKILL does not end. Linux cannot kill a process that
 * waits in state D, as for a file system or a GPU's driver. They are named and left behind, and die
 * when that wait ends.
 */
final class Survivors {
  /** The time after SIGKILL. A process that frees much memory needs some seconds to exit. */
  static final Duration LIMIT = Duration.ofSeconds(7);

  /** A read of such a process's state may hang too. */
  private static final Duration DESCRIBE_LIMIT = Duration.ofSeconds(1);

  private static final int MAX_NAMED = 16;

  private final Collection<RankProcess> ranks;
  private final RankStarts starts;
  private final Platform platform;
  private final String host;
  private final JobReports reports;
  private final Runnable leaveBehind;
  private Clock.Timer timer = Clock.Timer.NONE;
  private boolean watching;
  private boolean over;

  Survivors(
      Collection<RankProcess> ranks,
      RankStarts starts,
      Platform platform,
      String host,
      JobReports reports,
      Runnable leaveBehind) {
    this.ranks = ranks;
    this.starts = starts;
    this.platform = platform;
    this.host = host;
    this.reports = reports;
    this.leaveBehind = leaveBehind;
  }

  /** The ranks have been sent SIGKILL. */
  void killed() {
    starts.kill();
    if (!watching && !over) {
      watching = true;
      timer = platform.clock().after(LIMIT, this::describe);
    }
  }

  /** No process is left to wait for. */
  void none() {
    over = true;
    timer.cancel();
  }

  private void describe() {
    Map<Integer, Integer> pids = starts.pids();
    for (RankProcess rank : ranks) {
      if (rank.child.groupAlive()) {
        pids.put(rank.number(), rank.child.pid());
      }
    }
    timer = platform.clock().after(DESCRIBE_LIMIT, () -> giveUp(pids, Map.of()));
    List<Integer> named = pids.values().stream().limit(MAX_NAMED).toList();
    platform.processes().describeGroups(named, states -> giveUp(pids, states));
  }

  private void giveUp(Map<Integer, Integer> pids, Map<Integer, String> states) {
    if (over) {
      return;
    }
    none();
    String late = " " + Times.format(LIMIT) + " after SIGKILL";
    StringJoiner lines = new StringJoiner("\n");
    for (int rank : pids.keySet().stream().limit(MAX_NAMED).toList()) {
      int pid = requireNonNull(pids.get(rank));
      String state =
          pid == 0
              ? "its start has not ended"
              : states.getOrDefault(pid, "pid " + pid + " has not ended");
      lines.add("left rank " + rank + " behind on " + host + ": " + state + late);
    }
    if (pids.size() > MAX_NAMED) {
      RankSet rest = RankSet.of(pids.keySet().stream().skip(MAX_NAMED).mapToInt(rank -> rank));
      lines.add("left " + rest.named() + " behind on " + host + " too");
    }
    if (!pids.isEmpty()) {
      reports.notice(Message.NoticeLevel.REQUESTED, lines.toString());
    }
    leaveBehind.run();
  }
}
