package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.command.CommandOutput;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The JDK that {@code --java} names. */
final class OtherJdk {
  /** The release that the libraries are compiled for. */
  private static final int OLDEST = 25;

  /** Java 8 calls itself 1.8. */
  private static final Pattern VERSION =
      Pattern.compile("full version \"((?:1\\.)?(\\d{1,4})[^\"]*)\"");

  private OtherJdk() {}

  /** The {@code java} at this path or in this JDK. It is asked for its version, which may block. */
  static String java(String path, Processes.ProgramSpec program) throws JobException {
    boolean isHome = FileStatus.of(path).map(FileStatus::isDirectory).orElse(false);
    String java = Executable.find(isHome ? path + "/bin/java" : path, program).path();
    Map<String, String> variables = new HashMap<>(program.environment());
    // An older java would fail on a newer one's options.
    variables.remove("JDK_JAVA_OPTIONS");
    Matcher version;
    try {
      // With this option, java starts no JVM.
      version = VERSION.matcher(CommandOutput.run(List.of(java, "-fullversion"), variables).text());
    } catch (IOException e) {
      throw new JobException("--java: " + e.getMessage());
    }
    if (!version.find()) {
      throw new JobException(
          "--java needs a JDK or its java, but "
              + RawText.quoted(java)
              + " gives no version for -fullversion");
    } else if (Integer.parseInt(version.group(2)) < OLDEST) {
      throw new JobException(
          "--java needs Java %d or later, but %s is %s"
              .formatted(OLDEST, RawText.quoted(java), RawText.printable(version.group(1))));
    }
    return java;
  }
}
