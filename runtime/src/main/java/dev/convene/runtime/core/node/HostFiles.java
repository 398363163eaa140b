package dev.convene.runtime.core.node;

import dev.convene.runtime.core.FileCalls;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.Harvest;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One Node's part in a {@link Harvest}, which brings the files that ranks write to the Head's host.
 * Ranks on the root write straight to the destination. On another host they write to a temporary
 * directory, which this class serves to the root's {@link FileCollector} in chunks.
 */
final class HostFiles {
  static final int CHUNK = 512 << 10;

  private final Message.Launch launch;
  private final Harvest harvest;
  private final Node node;
  private final Storage storage;
  private final Set<Integer> sources;
  private final FileCalls fileCalls;

  // Only the job's file calls use these two, and they run one at a time.
  private Storage.@Nullable TempDir directory;
  private List<String> files = List.of();

  private @Nullable FileCollector collector;

  /** {@code sources} is the {@link SubtreeJob}'s own set, from which it removes a lost child. */
  HostFiles(Message.Launch launch, Node node, FileCalls fileCalls, Set<Integer> sources) {
    this.fileCalls = fileCalls;
    this.launch = launch;
    this.node = node;
    this.sources = sources;
    harvest = launch.spec().harvest().orElseThrow();
    storage = node.platform.storage();
  }

  /**
   * Tells a program where to write, and preloads the library after the user's own preloads. It is
   * part of a file call.
   */
  void addVariables(Map<String, String> variables, Storage.TempDir tempDir) throws JobException {
    if (node.config.number() != Tree.ROOT && directory == null) {
      directory = storage.createTempDir();
    }
    variables.put(harvest.variable(), directory == null ? harvest.home() : directory.path());
    storage
        .library(harvest.preload(), tempDir)
        .ifPresent(path -> variables.merge("LD_PRELOAD", path, (own, ours) -> own + ":" + ours));
  }

  /**
   * Whether the job need not wait for files. It is called once all ranks have ended. On the root
   * the first call starts the collection, and {@code then} runs when that is done.
   */
  boolean collect(JobReports reports, Runnable then) {
    if (node.config.number() == Tree.ROOT && collector == null) {
      collector = new FileCollector(launch, node.platform, fileCalls, this::fetch, reports, then);
    }
    return collector == null || collector.isDone();
  }

  /** Stops the collection, if it has begun. */
  void abandon() {
    if (collector != null) {
      collector.abandon();
    }
  }

  /** Answers a request for this host's files, or passes it to the child on the way to its host. */
  void fetch(Message.FetchFile fetch) {
    int next = node.config.tree().toward(node.config.number(), fetch.node());
    if (next == node.config.number() && fetch.file() == Message.FetchFile.CLOCK) {
      long now = node.platform.clock().micros();
      receive(new Message.FileChunk(fetch.job(), fetch.node(), now, "", new byte[0]));
    } else if (next == node.config.number()) {
      fileCalls.run(
          "to collect it",
          () -> read(fetch),
          this::receive,
          _ -> receive(Message.FileChunk.ofLostHost(fetch)));
    } else if (sources.contains(next)) {
      node.toChild(next, fetch);
    } else {
      node.platform.clock().soon(() -> receive(Message.FileChunk.ofLostHost(fetch)));
    }
  }

  void receive(Message.FileChunk chunk) {
    if (collector != null) {
      collector.receive(chunk);
    } else {
      node.parent.accept(chunk);
    }
  }

  void remove(Runnable then) {
    fileCalls.remove(
        () -> {
          if (directory != null) {
            directory.remove();
            directory = null;
          }
        },
        then);
  }

  private Message.FileChunk read(Message.FetchFile fetch) {
    if (directory != null && fetch.file() == 0 && fetch.offset() == 0) {
      files = storage.list(directory.path());
    }
    String name = fetch.file() >= 0 && fetch.file() < files.size() ? files.get(fetch.file()) : "";
    byte[] bytes =
        directory == null || name.isEmpty()
            ? new byte[0]
            : storage.read(directory.path() + "/" + name, fetch.offset(), CHUNK);
    return new Message.FileChunk(fetch.job(), fetch.node(), 0, name, bytes);
  }
}
