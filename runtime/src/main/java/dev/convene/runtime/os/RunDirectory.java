package dev.convene.runtime.os;

import dev.convene.runtime.core.platform.Connection;
import dev.convene.runtime.core.platform.Sockets;
import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Optional;

/**
 * A private directory with a known name, through which other processes of this user find this one.
 * It is a {@link TempDirectory}, so if its owner is killed, the next process that looks for it
 * removes it.
 */
public final class RunDirectory implements AutoCloseable {
  private final TempDirectory directory;

  private RunDirectory(TempDirectory directory) {
    this.directory = directory;
  }

  /** Creates the directory. Empty if a live process has one of this name. */
  public static Optional<RunDirectory> claim(String name) throws JobException {
    if (!LocalStorage.TempRoots.isOwnName(name)) {
      throw new IllegalArgumentException("not the name of a run directory: " + name);
    }
    LocalStorage.TempRoots temp = LocalStorage.TempRoots.on(Invocation.hostName());
    if (find(name).isPresent()) {
      return Optional.empty();
    }
    for (String root : temp.roots()) {
      String path = root + "/" + temp.prefix() + name;
      Optional<TempDirectory> made = TempDirectory.create(path);
      if (made.isPresent() || TempDirectory.isOwn(path, temp.user())) {
        return made.map(RunDirectory::new);
      }
    }
    throw temp.unwritable();
  }

  /** The run directories with this prefix whose owner is alive. The names lack the prefix. */
  public static List<String> names(String prefix) {
    LocalStorage.TempRoots temp = LocalStorage.TempRoots.on(Invocation.hostName());
    String start = temp.prefix() + prefix;
    return temp.roots().stream()
        .flatMap(root -> Directories.list(root).stream())
        .filter(name -> name.startsWith(start))
        .map(name -> name.substring(start.length()))
        .distinct()
        .sorted()
        .filter(name -> find(prefix + name).isPresent())
        .toList();
  }

  /**
   * Connects to a Unix socket in another process's run directory, which is at {@code path}. {@code
   * file} starts with /.
   */
  public static Connection connect(String path, String file, Sockets sockets) throws JobException {
    int descriptor = Descriptors.open(path, Descriptors.O_RDONLY, 0);
    if (descriptor < 0) {
      throw new JobException(Errno.describe(descriptor));
    }
    try {
      return sockets.connect(shortPath(descriptor) + file);
    } finally {
      Descriptors.close(descriptor);
    }
  }

  /** Whether it still exists, with this file in it. {@code file} starts with /. */
  public boolean has(String file) {
    return directory.exists() && FileStatus.ofLink(path() + file).isPresent();
  }

  public String path() {
    return directory.path();
  }

  /**
   * A path that only this process can use. It fits a Unix socket's address, however long TMPDIR is.
   */
  public String shortPath() {
    return shortPath(directory.descriptor());
  }

  @Override
  public void close() {
    directory.remove();
  }

  private static String shortPath(int descriptor) {
    return "/proc/self/fd/" + descriptor;
  }

  /** The path of the run directory of this name, if its owner is alive. */
  public static Optional<String> find(String name) {
    if (!LocalStorage.TempRoots.isOwnName(name)) {
      return Optional.empty();
    }
    LocalStorage.TempRoots temp = LocalStorage.TempRoots.on(Invocation.hostName());
    for (String root : temp.roots()) {
      String path = root + "/" + temp.prefix() + name;
      if (TempDirectory.isOwn(path, temp.user())) {
        TempDirectory.removeIfStale(path, temp.user());
        if (TempDirectory.isOwn(path, temp.user())) {
          return Optional.of(path);
        }
        // Its owner was killed, and has left the temporary directories of its jobs too.
        temp.removeStale(root);
      }
    }
    return Optional.empty();
  }
}
