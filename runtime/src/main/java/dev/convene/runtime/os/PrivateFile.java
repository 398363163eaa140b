package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.nio.ByteBuffer;

/**
 * A small text file that only its owner may open, and that processes on several hosts use. Each
 * call opens and closes it, because NFS shows a write to other hosts only after a close. Each call
 * may block.
 */
public record PrivateFile(String path) {
  private static final int MAX_TEXT = 1 << 20;

  /** Fails if the path exists, even as a symbolic link. */
  public void create(String text) throws JobException {
    int flags = Descriptors.O_WRONLY | Descriptors.O_CREAT | Descriptors.O_EXCL;
    int file = Errno.check("create", path, Descriptors.open(path, flags, 0600));
    try {
      writeAndClose(file, text);
    } catch (JobException e) {
      remove();
      throw e;
    }
  }

  public String read() throws JobException {
    int file = Errno.check("read", path, Descriptors.open(path, Descriptors.O_RDONLY, 0));
    byte[] bytes = Descriptors.readAll(file, MAX_TEXT);
    Descriptors.close(file);
    return RawText.decode(bytes);
  }

  /** Fails if the file has been removed. */
  public void append(String text) throws JobException {
    int flags = Descriptors.O_WRONLY | Descriptors.O_APPEND;
    writeAndClose(Errno.check("write", path, Descriptors.open(path, flags, 0)), text);
  }

  public void remove() {
    Libc.unlink(WorkerThreads.path(path));
  }

  private void writeAndClose(int file, String text) throws JobException {
    int result = Descriptors.writeAll(file, ByteBuffer.wrap(RawText.encode(text)));
    Descriptors.close(file);
    Errno.check("write", path, result);
  }
}
