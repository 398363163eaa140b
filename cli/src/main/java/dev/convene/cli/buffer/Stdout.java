package dev.convene.cli.buffer;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/** Standard output with failures that can be told from the input's. System.out would hide them. */
final class Stdout extends OutputStream {
  private final OutputStream descriptor = new FileOutputStream(FileDescriptor.out);

  /** A write failed. */
  static final class Unwritable extends IOException {
    private Unwritable(IOException cause) {
      super(cause.getMessage(), cause);
    }

    /** The JDK gives no errno, but the launcher fixes the locale. */
    boolean readerLeft() {
      return "Broken pipe".equals(getMessage());
    }
  }

  @Override
  public void write(int value) throws Unwritable {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) throws Unwritable {
    try {
      descriptor.write(bytes, offset, length);
    } catch (IOException e) {
      throw new Unwritable(e);
    }
  }
}
