package dev.convene.runtime.node;

import dev.convene.runtime.job.Harvest;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.platform.Platform;
import dev.convene.runtime.platform.Storage;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One host's part of a {@link Harvest}: the folder that its ranks write to. */
final class Crop {
  static final int PIECE = 512 << 10;

  private final Harvest harvest;
  private final Platform platform;
  private final boolean atHome;
  private Storage.@Nullable Scratch folder;
  private List<String> files = List.of();

  Crop(Harvest harvest, Platform platform, boolean atHome) {
    this.harvest = harvest;
    this.platform = platform;
    this.atHome = atHome;
  }

  /** Adds to a program's variables. The user's own preloads stay first. */
  void announce(Map<String, String> variables, Storage.Scratch scratch) throws JobException {
    if (!atHome && folder == null) {
      folder = platform.storage().createScratch();
    }
    variables.put(harvest.variable(), folder == null ? harvest.home() : folder.path());
    platform
        .storage()
        .library(harvest.preload(), scratch)
        .ifPresent(path -> variables.merge("LD_PRELOAD", path, (own, ours) -> own + ":" + ours));
  }

  Message.Picked answer(Message.Pick pick) {
    if (folder != null && pick.file() == 0 && pick.offset() == 0) {
      files = platform.storage().list(folder.path());
    }
    String name = pick.file() >= 0 && pick.file() < files.size() ? files.get(pick.file()) : "";
    byte[] bytes =
        folder == null || name.isEmpty()
            ? new byte[0]
            : platform.storage().read(folder.path() + "/" + name, pick.offset(), PIECE);
    return new Message.Picked(pick.job(), pick.node(), platform.clock().micros(), name, bytes);
  }

  void remove() {
    if (folder != null) {
      folder.remove();
      folder = null;
    }
  }
}
