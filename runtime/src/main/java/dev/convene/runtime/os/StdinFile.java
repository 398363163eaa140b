package dev.convene.runtime.os;

import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.util.Optional;

/** This process's stdin, if it is a regular file, with the position at which it was found. */
public final class StdinFile {
  private final FileChannel channel = new FileInputStream(FileDescriptor.in).getChannel();
  private final long start;

  private StdinFile() throws IOException {
    start = channel.position();
  }

  public static Optional<StdinFile> find() {
    try {
      return FileStatus.of(0).filter(FileStatus::isRegular).isPresent()
          ? Optional.of(new StdinFile())
          : Optional.empty();
    } catch (IOException cannotSeek) {
      return Optional.empty();
    }
  }

  public void rewind() {
    try {
      channel.position(start);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
