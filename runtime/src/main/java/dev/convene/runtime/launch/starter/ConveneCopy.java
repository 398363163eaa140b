package dev.convene.runtime.launch.starter;

import dev.convene.runtime.core.platform.FileTree;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Sink;
import dev.convene.runtime.core.platform.Workers;
import dev.convene.runtime.core.stage.StageList;
import dev.convene.runtime.core.stage.StageReader;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Writes this installation of Convene to the stdin of {@link ConveneCache#install}. It reads a
 * piece only when the last one has been taken, so it holds one at a time.
 */
final class ConveneCopy {
  /** All that a Node needs of an installation. */
  private static final List<String> FOLDERS = List.of("bin", "conf", "lib", "runtime");

  @SuppressWarnings("ArrayRecordComponent")
  private record Chunk(byte[] bytes, boolean last) {}

  private final Platform platform;
  private final Runnable progressed;
  private final Consumer<JobException> failed;

  // Only workers use these two, one at a time.
  private final TarStream tar = new TarStream();
  private @Nullable StageReader reader;

  /** The read that is under way. */
  private Workers.@Nullable Call read;

  ConveneCopy(Platform platform, Runnable progressed, Consumer<JobException> failed) {
    this.platform = platform;
    this.progressed = progressed;
    this.failed = failed;
  }

  /** It goes on until all is written, or until the command's stdin is closed. */
  void writeTo(Sink stdin) {
    read =
        platform
            .workers()
            .run(
                this::next,
                chunk -> write(chunk, stdin),
                cause -> {
                  closeFile();
                  failed.accept(cause);
                });
  }

  /** The file of this host that the copy waits for, if it does not wait for the other host. */
  Optional<String> awaitedFile() {
    return Optional.ofNullable(read).map(Workers.Call::path);
  }

  private Chunk next() throws JobException {
    if (reader == null) {
      FileTree files = platform.storage().fileTree();
      StageList list = new StageList(files);
      for (String folder : FOLDERS) {
        list.add(ConveneCache.home() + "/" + folder);
      }
      reader = new StageReader(files, list);
    }
    StageReader.Piece piece = reader.next();
    return new Chunk(tar.encode(piece), piece.last());
  }

  private void write(Chunk chunk, Sink stdin) {
    read = null;
    stdin.write(
        chunk.bytes,
        taken -> {
          if (!taken) {
            closeFile();
          } else if (chunk.last) {
            stdin.close();
          } else {
            progressed.run();
            writeTo(stdin);
          }
        });
  }

  private void closeFile() {
    Workers.Task<Boolean> close =
        () -> {
          if (reader != null) {
            reader.close();
          }
          return true;
        };
    platform.workers().run(close, _ -> {}, _ -> {});
  }
}
