package dev.convene.runtime.os;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.runtime.core.platform.Storage;
import java.util.ArrayList;
import java.util.List;

/**
 * Lists, makes and removes directories. Names are raw bytes in any locale, and symbolic links are
 * never followed.
 */
final class Directories {
  private Directories() {}

  /** The names in a folder; none if it cannot be read. */
  static List<String> list(String directory) {
    List<String> names = new ArrayList<>();
    byte[] block = Libc.readdir(WorkerThreads.path(directory));
    for (ByteReader in = new ByteReader(block == null ? new byte[0] : block);
        in.remaining() > 0; ) {
      String name = in.terminatedText();
      if (!name.equals(".") && !name.equals("..")) {
        names.add(name);
      }
    }
    return names;
  }

  /**
   * Removes a file or directory. Whatever is already gone, or belongs to another user, is skipped.
   */
  static void remove(Storage.Cleanup cleanup) {
    if (!cleanup.directory()) {
      Libc.unlink(WorkerThreads.path(cleanup.path()));
    } else if (isFolder(cleanup.path())) {
      empty(cleanup.path(), cleanup);
      if (!cleanup.keepTop()) {
        Libc.rmdir(WorkerThreads.path(cleanup.path()));
      }
    }
  }

  private static void empty(String directory, Storage.Cleanup cleanup) {
    for (String name : list(directory)) {
      String path = directory + "/" + name;
      if (cleanup.ignored().contains(name) || cleanup.ignored().contains(path)) {
        continue;
      }
      boolean inner = isFolder(path);
      if (inner && cleanup.recursive()) {
        if (cleanup.ignored().isEmpty()) {
          // A rank may have made the folder read-only.
          Libc.chmod(WorkerThreads.path(path), 0700);
        }
        empty(path, cleanup);
      }
      if (inner) {
        Libc.rmdir(WorkerThreads.path(path));
      } else {
        Libc.unlink(WorkerThreads.path(path));
      }
    }
  }

  /**
   * Makes the folders above a file. Returns 0, or the negated errno of one that could not be made.
   */
  static int makeParents(String file) {
    return makeParents(file, 0777);
  }

  static int makeParents(String file, int mode) {
    int result = 0;
    for (int slash = file.indexOf('/', 1);
        slash > 0 && result == 0;
        slash = file.indexOf('/', slash + 1)) {
      String directory = file.substring(0, slash);
      result =
          FileStatus.of(directory).isPresent()
              ? 0
              : Libc.mkdir(WorkerThreads.path(directory), mode);
      result = result == -Errno.EEXIST ? 0 : result;
    }
    return result;
  }

  private static boolean isFolder(String path) {
    return FileStatus.ofLink(path).map(FileStatus::isDirectory).orElse(false);
  }
}
