package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** Runs a command that limits its own time, for its output. Only a worker may call it. */
public final class CommandOutput {
  private static final int MAX_BYTES = 64 << 20;

  private CommandOutput() {}

  /** The command's stdout and stderr. If it fails, the exception has its last line. */
  public static String of(List<String> command) throws IOException {
    // This names the command in the error for a time-out.
    var _ = WorkerThreads.path(command.getFirst());
    Process process =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectInput(new File("/dev/null"))
            .start();
    String text;
    try (InputStream output = process.getInputStream()) {
      text = RawText.decode(output.readNBytes(MAX_BYTES)).stripTrailing();
    }
    int status = process.onExit().join().exitValue();
    if (status != 0) {
      String last = RawText.printable(text.substring(text.lastIndexOf('\n') + 1));
      throw new IOException(command.getFirst() + " exited with code " + status + ": " + last);
    }
    return text;
  }
}
