package dev.convene.runtime.client.log;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.OutputWriter;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.BlockingOutput;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import org.jspecify.annotations.Nullable;

/**
 * A log file of bounded size. When it is full it gets the suffix {@code .1}, in place of the one
 * before, and a new file begins. A pipe, a device or a symbolic link is never renamed.
 */
final class RotatingFile implements OutputWriter.Target {
  static final int MAX_SIZE = 8 << 20;

  private final String path;
  private @Nullable BlockingOutput output;
  private long size;

  RotatingFile(String path) {
    this.path = path;
  }

  static String older(String path) {
    return path + ".1";
  }

  String path() {
    return path;
  }

  @Override
  public void write(ByteBuffer bytes) throws JobException {
    if (output == null) {
      output = open();
    }
    if (size > 0 && size + bytes.remaining() > MAX_SIZE && rotate()) {
      BlockingOutput full = output;
      output = null;
      full.close();
      output = open();
    }
    size += bytes.remaining();
    output.write(bytes);
  }

  /** Only its owner may read it, since a job's command can hold a secret. */
  private BlockingOutput open() throws JobException {
    BlockingOutput opened = BlockingOutput.open(path, false, 0600);
    size = new File(path).length();
    if (size > 0 && !endsInNewline()) {
      // A kill or a full disk has cut the last line short.
      opened.write(ByteBuffer.wrap(new byte[] {'\n'}));
      size++;
    }
    return opened;
  }

  private boolean endsInNewline() {
    try (var in = new RandomAccessFile(path, "r")) {
      in.seek(size - 1);
      return in.read() == '\n';
    } catch (IOException unreadable) {
      return true;
    }
  }

  private boolean rotate() throws JobException {
    try {
      Path file = Path.of(path);
      boolean plain = Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS);
      if (plain) {
        Files.move(file, Path.of(older(path)), StandardCopyOption.REPLACE_EXISTING);
      }
      // A file that was deleted is begun anew.
      return plain || !Files.exists(file, LinkOption.NOFOLLOW_LINKS);
    } catch (IOException | InvalidPathException e) {
      throw new JobException("cannot rename " + RawText.quoted(path) + ": " + e.getMessage());
    }
  }
}
