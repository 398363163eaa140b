package dev.convene.runtime.os;

import static dev.convene.runtime.os.Errno.check;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Status;
import dev.convene.runtime.core.message.HeadRequest.EnvironmentEdit.Kind;
import dev.convene.runtime.core.platform.FileTree;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.options.Staging;
import java.io.Reader;
import java.io.Writer;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** This host's files, for staging. */
final class LocalFileTree implements FileTree {
  private static final int PERMISSIONS = 0777;
  private static final int LOCK_EX = Libc.constant("LOCK_EX");
  private static final int X_OK = Libc.constant("X_OK");

  private final LocalStorage storage;

  LocalFileTree(LocalStorage storage) {
    this.storage = storage;
  }

  @Override
  public Status status(String path, boolean followLink) throws JobException {
    long[] fields = new long[FileStatus.FIELDS];
    check("read", path, Libc.stat(WorkerThreads.path(path), followLink, fields));
    return statusOf(FileStatus.of(fields));
  }

  @Override
  public List<String> list(String folder) throws JobException {
    // A folder that cannot be read would seem to be empty.
    Descriptors.close(check("read", folder, Descriptors.open(folder, Descriptors.O_RDONLY, 0)));
    return Directories.list(folder);
  }

  @Override
  public String readLink(String path) throws JobException {
    byte[] target = Libc.readlink(WorkerThreads.path(path));
    if (target == null) {
      throw new JobException("cannot read the symbolic link " + RawText.quoted(path));
    }
    return RawText.decode(target);
  }

  @Override
  public String find(Staging.Program program) throws JobException {
    String name = program.name();
    if (name.endsWith(".class")) {
      throw new JobException(
          "a class cannot be staged as a program; stage its class path with --stage");
    } else if (name.endsWith(".jar") || name.endsWith(".java")) {
      return JvmProgram.find(name, program.directory());
    }
    var spec =
        new Processes.ProgramSpec(
            List.of(name),
            program.pathVariable().map(path -> Map.of("PATH", path)).orElse(Map.of()),
            program.directory(),
            program.searchPath(),
            Limits.NONE);
    return Executable.find(name, spec).path();
  }

  @Override
  public boolean isNoExec(String path) {
    return FileStatus.of(path).filter(file -> (file.mode() & 0100) != 0).isPresent()
        && Libc.access(WorkerThreads.path(path), X_OK) == -Errno.EACCES;
  }

  @Override
  public Reader open(String path) throws JobException {
    int file = check("read", path, Descriptors.open(path, Descriptors.O_RDONLY, 0));
    return new Reader() {
      @Override
      public byte[] read(int length) throws JobException {
        // A stall is then reported under this path.
        var _ = WorkerThreads.path(path);
        byte[] bytes = Libc.read(file, length);
        if (bytes == null) {
          throw Errno.failure("read", path, Libc.readErrno());
        }
        return bytes;
      }

      @Override
      public Status status() throws JobException {
        long[] fields = new long[FileStatus.FIELDS];
        check("read", path, Libc.fstat(file, fields));
        return statusOf(FileStatus.of(fields));
      }

      @Override
      public void close() {
        Descriptors.close(file);
      }
    };
  }

  @Override
  public Storage.TempDir createTempDir(Optional<String> parent) throws JobException {
    return parent.isPresent() ? storage.createTempDirIn(parent.get()) : storage.createTempDir();
  }

  @Override
  public void makeFolder(String path, int mode) throws JobException {
    check("make", path, Libc.mkdir(WorkerThreads.path(path), 0700));
    check("make", path, Libc.chmod(WorkerThreads.path(path), mode));
  }

  @Override
  public void makeLink(String path, String target) throws JobException {
    check("make", path, Libc.symlink(RawText.encode(target), WorkerThreads.path(path)));
  }

  @Override
  public Writer create(String path) throws JobException {
    int flags = Descriptors.O_WRONLY | Descriptors.O_CREAT | Descriptors.O_EXCL;
    int file = check("write", path, Descriptors.open(path, flags, 0600));
    return new Writer() {
      @Override
      public void write(byte[] bytes) throws JobException {
        var _ = WorkerThreads.path(path);
        check("write", path, Descriptors.writeAll(file, ByteBuffer.wrap(bytes)));
      }

      @Override
      public void finish(int mode, long modified) throws JobException {
        byte[] encoded = WorkerThreads.path(path);
        // NFS may report a full disk only now.
        check("write", path, (mode & 0111) == 0 ? Libc.close(file) : closeProgram(file, path));
        check("write", path, Libc.setModified(encoded, modified));
        check("write", path, Libc.chmod(encoded, mode));
      }

      @Override
      public void abandon() {
        Descriptors.close(file);
      }
    };
  }

  /**
   * A process that another thread is starting has a copy of the descriptor for a moment, and an
   * exec of the file would then fail with ETXTBSY. The lock lasts until the last copy is closed.
   */
  private static int closeProgram(int file, String path) {
    Libc.flock(file, LOCK_EX);
    int result = Libc.close(file);
    int again = Descriptors.open(path, Descriptors.O_RDONLY, 0);
    Libc.flock(again, LOCK_EX);
    Descriptors.close(again);
    return result;
  }

  private static Status statusOf(FileStatus file) {
    Kind kind =
        file.isRegular()
            ? Kind.FILE
            : file.isDirectory() ? Kind.FOLDER : file.isLink() ? Kind.LINK : Kind.OTHER;
    return new Status(
        kind, file.mode() & PERMISSIONS, file.size(), file.modified(), file.device(), file.inode());
  }
}
