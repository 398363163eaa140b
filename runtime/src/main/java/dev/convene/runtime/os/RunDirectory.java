package dev.convene.runtime.os;

import dev.convene.runtime.job.JobException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * A private folder with a name, by which other processes of this user find this one. It is a
 * scratch folder like any other, so one whose owner was killed is cleared by whoever comes next.
 */
public final class RunDirectory implements AutoCloseable {
  private final TempDirectory folder;

  private RunDirectory(TempDirectory folder) {
    this.folder = folder;
  }

  /** Makes one. It is empty if the name is taken. */
  public static Optional<RunDirectory> claim(String name) throws JobException {
    LocalStorage.TempRoots tempRoots = LocalStorage.TempRoots.on(Invocation.hostName());
    if (find(name).isPresent()) {
      return Optional.empty();
    }
    for (String root : tempRoots.roots()) {
      String path = root + "/" + tempRoots.prefix() + name;
      Optional<TempDirectory> made = TempDirectory.create(path);
      if (made.isPresent() || TempDirectory.isOwn(path, tempRoots.user())) {
        return made.map(RunDirectory::new);
      }
    }
    throw tempRoots.unwritable();
  }

  /** The names of those that are lived in, as far as they start so. */
  public static List<String> names(String start) {
    LocalStorage.TempRoots tempRoots = LocalStorage.TempRoots.on(Invocation.hostName());
    return tempRoots.roots().stream()
        .flatMap(root -> Directories.list(root).stream())
        .filter(name -> name.startsWith(tempRoots.prefix() + start))
        .map(name -> name.substring(tempRoots.prefix().length()))
        .distinct()
        .sorted()
        .filter(name -> find(name).isPresent())
        .toList();
  }

  /** Does something with the {@link #shortPath} of another process's, if that is lived in. */
  public static <T> Optional<T> visit(String name, Function<String, Optional<T>> action) {
    int descriptor =
        find(name).map(path -> Descriptors.open(path, Descriptors.O_RDONLY, 0)).orElse(-1);
    if (descriptor < 0) {
      return Optional.empty();
    }
    try {
      return action.apply(shortPath(descriptor));
    } finally {
      Descriptors.close(descriptor);
    }
  }

  public String path() {
    return folder.path();
  }

  /**
   * A path for this process alone, which leaves room for a socket's name however long TMPDIR is.
   */
  public String shortPath() {
    return shortPath(folder.descriptor());
  }

  @Override
  public void close() {
    folder.remove();
  }

  private static String shortPath(int descriptor) {
    return "/proc/self/fd/" + descriptor;
  }

  private static Optional<String> find(String name) {
    LocalStorage.TempRoots tempRoots = LocalStorage.TempRoots.on(Invocation.hostName());
    for (String root : tempRoots.roots()) {
      String path = root + "/" + tempRoots.prefix() + name;
      if (TempDirectory.isOwn(path, tempRoots.user())) {
        TempDirectory.removeIfStale(path, tempRoots.user());
        if (TempDirectory.isOwn(path, tempRoots.user())) {
          return Optional.of(path);
        }
        // Its owner was killed, and has left the folders of its jobs too.
        tempRoots.removeStale(root);
      }
    }
    return Optional.empty();
  }
}
