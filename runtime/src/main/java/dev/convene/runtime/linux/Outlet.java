package dev.convene.runtime.linux;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * Somewhere to write, with calls that block. The flags of an inherited descriptor are never
 * changed, because the caller's shell shares them.
 */
public final class Outlet {
  private final int descriptor;
  private final String name;
  private final Memory room = new Memory(1 << 17);

  private Outlet(int descriptor, String name) {
    this.descriptor = descriptor;
    this.name = name;
  }

  public static Outlet of(StreamName stream) {
    return new Outlet(stream == StreamName.STDOUT ? 1 : 2, stream.toString());
  }

  public boolean isTerminal() {
    return Libc.ISATTY.call(descriptor) == 1;
  }

  public boolean isSameAs(Outlet other) {
    Optional<FileStatus> theirs = FileStatus.of(other.descriptor);
    return theirs.isPresent()
        && FileStatus.of(descriptor).filter(theirs.get()::isSameFile).isPresent();
  }

  /** Writes all the bytes, or returns what their loss means for the job. */
  public Optional<Failure> write(ByteBuffer bytes) {
    int errno = -Descriptors.writeAll(descriptor, bytes, room);
    if (errno == Errno.EPIPE || errno == Errno.ECONNRESET) {
      return Optional.of(new Failure.Cancelled(Signal.PIPE));
    }
    return errno == 0
        ? Optional.empty()
        : Optional.of(new Failure.Unable("cannot write to " + name + ": " + Errno.describe(errno)));
  }
}
