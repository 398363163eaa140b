package dev.convene.runtime.os;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.runtime.core.platform.Storage;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A private temporary directory. Its owner holds a flock on it for life, and lists in a journal
 * inside it the other paths to remove. So a later Convene can tell that the owner was killed, and
 * clean up after it.
 */
final class TempDirectory implements Storage.TempDir {
  private static final int LOCK_NOW = Libc.constant("LOCK_EX") | Libc.constant("LOCK_NB");
  private static final String JOURNAL = "/.litter-1";

  private final String path;
  private final int lock;
  private final List<Storage.Cleanup> registered = new ArrayList<>();

  private boolean removed;

  private TempDirectory(String path, int lock) {
    this.path = path;
    this.lock = lock;
  }

  /**
   * Makes and locks the directory. The result is empty if that fails, or if another Convene has
   * just removed the new directory as stale.
   */
  static Optional<TempDirectory> create(String path) {
    int lock =
        Libc.mkdir(WorkerThreads.path(path), 0700) < 0
            ? -1
            : Descriptors.open(path, Descriptors.O_RDONLY, 0);
    if (lock < 0) {
      return Optional.empty();
    }
    // On a file system without locks, flock fails with another errno. It then fails for every other
    // process too, so none takes the directory for stale.
    if (Libc.flock(lock, LOCK_NOW) == -Errno.EAGAIN || FileStatus.of(path).isEmpty()) {
      Descriptors.close(lock);
      return Optional.empty();
    }
    return Optional.of(new TempDirectory(path, lock));
  }

  /** Removes the directory at this path if it is this user's and its owner is dead. */
  static void removeIfStale(String path, int user) {
    int lock = isOwn(path, user) ? Descriptors.open(path, Descriptors.O_RDONLY, 0) : -1;
    if (lock >= 0 && Libc.flock(lock, LOCK_NOW) == 0) {
      TempDirectory orphan = new TempDirectory(path, lock);
      orphan.readJournal();
      orphan.remove();
    } else if (lock >= 0) {
      Descriptors.close(lock);
    }
  }

  /** Whether this is a directory of this user's that no other user can enter. */
  static boolean isOwn(String path, int user) {
    return FileStatus.ofLink(path)
        .filter(file -> file.isDirectory() && file.owner() == user && (file.mode() & 077) == 0)
        .isPresent();
  }

  int descriptor() {
    return lock;
  }

  @Override
  public String path() {
    return path;
  }

  @Override
  public Optional<String> subdirectory(String name) {
    String inner = path + "/" + name;
    Libc.mkdir(WorkerThreads.path(inner), 0700);
    return FileStatus.of(inner).filter(FileStatus::isDirectory).map(_ -> inner);
  }

  @Override
  public synchronized void register(Storage.Cleanup cleanup) {
    registered.add(cleanup);
    ByteWriter entry = new ByteWriter().terminatedText(cleanup.path());
    entry
        .u8(cleanup.directory() ? 1 : 0)
        .u8(cleanup.recursive() ? 1 : 0)
        .u8(cleanup.keepTop() ? 1 : 0)
        .i32(cleanup.ignored().size());
    cleanup.ignored().forEach(entry::terminatedText);
    // The journal matters only after a SIGKILL, so a full disk is no reason to fail the job.
    int journal =
        Descriptors.open(
            path + JOURNAL,
            Descriptors.O_WRONLY | Descriptors.O_CREAT | Descriptors.O_APPEND,
            0600);
    if (journal >= 0) {
      Descriptors.writeAll(journal, entry.view());
      Descriptors.close(journal);
    }
  }

  /** It is harmless to call this twice. Another directory that has taken the path stays. */
  @Override
  public synchronized void remove() {
    if (!removed) {
      registered.forEach(Directories::remove);
      if (exists()) {
        Directories.remove(new Storage.Cleanup(path, true, true, false, List.of()));
      }
      removed = true;
      Descriptors.close(lock);
    }
  }

  /** Whether its path still leads to it. A cleaner of temporary files may have deleted it. */
  synchronized boolean exists() {
    Optional<FileStatus> atPath = removed ? Optional.empty() : FileStatus.ofLink(path);
    return atPath.isPresent() && FileStatus.of(lock).filter(atPath.get()::isSameFile).isPresent();
  }

  /**
   * Removes the contents and the registered paths, and returns whether the directory can be reused.
   */
  synchronized boolean empty() {
    registered.forEach(Directories::remove);
    registered.clear();
    if (!Directories.list(path).isEmpty()) {
      Directories.remove(new Storage.Cleanup(path, true, true, true, List.of()));
      return false;
    }
    return FileStatus.ofLink(path).filter(folder -> (folder.mode() & 0777) == 0700).isPresent();
  }

  private void readJournal() {
    ByteReader in =
        new ByteReader(Descriptors.readFile(path + JOURNAL, 64 << 20).orElse(new byte[0]));
    try {
      while (in.remaining() > 0) {
        var cleanup =
            new Storage.Cleanup(
                in.terminatedText(), in.u8() != 0, in.u8() != 0, in.u8() != 0, new ArrayList<>());
        for (int spared = in.i32(); spared > 0; spared--) {
          cleanup.ignored().add(in.terminatedText());
        }
        registered.add(cleanup);
      }
    } catch (MalformedException expected) {
      // The owner was killed while it wrote its last entry.
    }
  }
}
