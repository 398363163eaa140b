package dev.convene.runtime.linux;

import static java.util.Objects.requireNonNull;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Proc;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Runs a {@code .java} or {@code .jar} file on this JVM's own {@code java}, with Convene's
 * libraries.
 */
final class JvmProgram {
  private JvmProgram() {}

  /** The command that runs such a file; any other command as it is. */
  static List<String> expand(List<String> command, String directory) throws JobException {
    String file = command.getFirst();
    if (!file.endsWith(".java") && !file.endsWith(".jar")) {
      return command;
    }
    if (FileStatus.of(file.startsWith("/") ? file : directory + "/" + file).isEmpty()) {
      throw new JobException(
          Failure.NOT_FOUND, "cannot run '" + RawText.printable(file) + "': no such file");
    }
    // As modules, since -jar ignores a class path. A killed JVM would leave its perf data in /tmp.
    List<String> words =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:-UsePerfData",
                "--module-path",
                home(ByteReader.class) + ":" + home(Proc.class),
                "--add-modules",
                "ALL-MODULE-PATH"));
    if (file.endsWith(".jar")) {
      words.add("-jar");
    }
    words.addAll(command);
    return words;
  }

  /**
   * The jar or folder of a class. Its code source would be simpler, but is empty under the start-up
   * cache.
   */
  private static Path home(Class<?> member) {
    String file = "/" + member.getName().replace('.', '/') + ".class";
    String url = requireNonNull(member.getResource(file)).toString();
    return Path.of(
        URI.create(url.substring(0, url.length() - file.length()).replaceAll("^jar:|!$", "")));
  }
}
