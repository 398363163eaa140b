package dev.convene.runtime.core.node;

import dev.convene.runtime.core.platform.Storage;
import java.util.Collection;
import java.util.List;

/**
 * The signs of progress of one job on this host, for its watchdog: output, PMIx heartbeats, and a
 * touch of the heartbeat file.
 */
final class ProgressSigns {
  private final Collection<RankProcess> ranks;
  private final List<OutputReader> readers;
  private final RankLauncher launcher;
  private long count;
  private Storage.FileState file = new Storage.FileState(0, 0, 0);

  ProgressSigns(Collection<RankProcess> ranks, List<OutputReader> readers, RankLauncher launcher) {
    this.ranks = ranks;
    this.readers = readers;
    this.launcher = launcher;
  }

  /** Runs {@code found} if there has been a sign since the last call, or else {@code none}. */
  void check(Runnable found, Runnable none) {
    long earlier = count;
    count =
        readers.stream().mapToLong(OutputReader::bytesRead).sum()
            + ranks.stream().mapToLong(rank -> rank.state.heartbeats()).sum();
    boolean counted = count != earlier;
    launcher.statHeartbeatFile(
        state -> {
          Storage.FileState before = file;
          file = state.orElse(before);
          boolean touched = file.modified() != before.modified() || file.size() != before.size();
          (counted || touched ? found : none).run();
        });
  }
}
