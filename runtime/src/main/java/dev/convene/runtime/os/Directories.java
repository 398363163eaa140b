package dev.convene.runtime.os;

import dev.convene.runtime.core.platform.Storage;
import java.util.ArrayList;
import java.util.List;

/**
 * Lists, makes and removes directories. Names are raw bytes in any locale, and symbolic links are
 * never followed.
 */
final class Directories {
  private static final int AT_FDCWD = -100;
  private static final int AT_REMOVEDIR = 0x200;

  // Offsets in linux_dirent64.
  private static final int RECORD_LENGTH = 16;
  private static final int NAME = 19;

  private Directories() {}

  /** The names in a folder; none if it cannot be read. */
  static List<String> list(String directory) {
    List<String> names = new ArrayList<>();
    int descriptor = Descriptors.open(directory + "/.", Descriptors.O_RDONLY, 0);
    if (descriptor < 0) {
      return names;
    }
    NativeMemory entries = NativeMemory.scratch();
    int size;
    while ((size = Libc.GETDENTS64.call(descriptor, entries.address(), entries.size())) > 0) {
      for (int entry = 0; entry < size; entry += entries.getShort(entry + RECORD_LENGTH)) {
        String name = entries.text(entry + NAME);
        if (!name.equals(".") && !name.equals("..")) {
          names.add(name);
        }
      }
    }
    Descriptors.close(descriptor);
    return names;
  }

  /**
   * Removes a file or directory. Whatever is already gone, or belongs to another user, is skipped.
   */
  static void remove(Storage.Cleanup cleanup) {
    if (!cleanup.directory()) {
      Libc.UNLINKAT.call(AT_FDCWD, NativeMemory.path(cleanup.path()), 0);
    } else if (isFolder(cleanup.path())) {
      empty(cleanup.path(), cleanup);
      if (!cleanup.keepTop()) {
        Libc.UNLINKAT.call(AT_FDCWD, NativeMemory.path(cleanup.path()), AT_REMOVEDIR);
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
        empty(path, cleanup);
      }
      Libc.UNLINKAT.call(AT_FDCWD, NativeMemory.path(path), inner ? AT_REMOVEDIR : 0);
    }
  }

  /**
   * Makes the folders above a file. Returns 0, or the negated errno of one that could not be made.
   */
  static int makeParents(String file) {
    int result = 0;
    for (int slash = file.indexOf('/', 1);
        slash > 0 && result == 0;
        slash = file.indexOf('/', slash + 1)) {
      String directory = file.substring(0, slash);
      result =
          FileStatus.of(directory).isPresent()
              ? 0
              : Libc.MKDIR.call(NativeMemory.path(directory), 0777);
      result = result == -Errno.EEXIST ? 0 : result;
    }
    return result;
  }

  private static boolean isFolder(String path) {
    return FileStatus.ofLink(path).map(FileStatus::isDirectory).orElse(false);
  }
}
