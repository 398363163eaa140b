package dev.convene.runtime.core.node;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.Harvest;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One host's part of a {@link Harvest}: the folder that its ranks write to. */
final class HostFiles {
  static final int PIECE = 512 << 10;

  private final Harvest harvest;
  private final Platform platform;
  private final boolean atHome;
  private Storage.@Nullable TempDir folder;
  private List<String> files = List.of();

  HostFiles(Harvest harvest, Platform platform, boolean atHome) {
    this.harvest = harvest;
    this.platform = platform;
    this.atHome = atHome;
  }

  /** Adds to a program's variables. The user's own preloads stay first. */
  void announce(Map<String, String> variables, Storage.TempDir tempDir) throws JobException {
    if (!atHome && folder == null) {
      folder = platform.storage().createTempDir();
    }
    variables.put(harvest.variable(), folder == null ? harvest.home() : folder.path());
    platform
        .storage()
        .library(harvest.preload(), tempDir)
        .ifPresent(path -> variables.merge("LD_PRELOAD", path, (own, ours) -> own + ":" + ours));
  }

  Message.FileChunk answer(Message.FetchFile fetch) {
    if (folder != null && fetch.file() == 0 && fetch.offset() == 0) {
      files = platform.storage().list(folder.path());
    }
    String name = fetch.file() >= 0 && fetch.file() < files.size() ? files.get(fetch.file()) : "";
    byte[] bytes =
        folder == null || name.isEmpty()
            ? new byte[0]
            : platform.storage().read(folder.path() + "/" + name, fetch.offset(), PIECE);
    return new Message.FileChunk(fetch.job(), fetch.node(), platform.clock().micros(), name, bytes);
  }

  void remove() {
    if (folder != null) {
      folder.remove();
      folder = null;
    }
  }
}
