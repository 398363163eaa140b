package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;

/**
 * Runs a {@code .java} or {@code .jar} file on this JVM's own {@code java}, with Convene's
 * libraries. {@code NAME.class} is the class of that name on the ranks' {@code CLASSPATH}.
 */
final class JvmProgram {
  /** A class of each library. A program that embeds the runtime may have left out the last two. */
  private static final List<String> LIBRARIES =
      List.of(
          "buffer/Buffer",
          "pmix/Pmix",
          "runtime/pool/Pool",
          "ranklog/CommIdentity",
          "comm/Communicator");

  /** Of a host's memory, for all its heaps. The rest is for what a JVM needs beside its heap. */
  private static final double HEAP_PERCENT = 75;

  private JvmProgram() {}

  /** The command that runs such a program; any other command as it is. */
  static List<String> expand(List<String> command, String directory, Map<String, String> variables)
      throws JobException {
    String file = command.getFirst();
    boolean named = file.endsWith(".class");
    if (!named && !file.endsWith(".java") && !file.endsWith(".jar")) {
      return command;
    }
    if (!named && FileStatus.of(file.startsWith("/") ? file : directory + "/" + file).isEmpty()) {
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
                libraries(),
                "--add-modules",
                "ALL-MODULE-PATH",
                "--enable-native-access=dev.convene.runtime"));
    addShares(words, variables);
    if (file.endsWith(".jar")) {
      words.add("-jar");
    }
    words.add(named ? file.substring(0, file.length() - ".class".length()) : file);
    words.addAll(command.subList(1, command.size()));
    return words;
  }

  /** Left alone, each JVM would plan for a quarter of the memory and for all of the cores. */
  private static void addShares(List<String> words, Map<String, String> variables) {
    int ranks = Integer.parseInt(variables.getOrDefault("CONVENE_LOCAL_SIZE", "1"));
    String users =
        variables.getOrDefault("JDK_JAVA_OPTIONS", "")
            + variables.getOrDefault("JAVA_TOOL_OPTIONS", "");
    // The user's -Xmx wins by itself.
    if (!users.contains("MaxRAMPercentage")) {
      words.add("-XX:MaxRAMPercentage=" + HEAP_PERCENT / ranks);
    }
    if (ranks > 1 && !users.contains("GCThreads")) {
      int cores = Runtime.getRuntime().availableProcessors();
      words.add("-XX:ParallelGCThreads=" + Math.max(1, cores / ranks));
    }
  }

  /**
   * Their jars or folders. A code source would be simpler, but is empty under the start-up cache.
   */
  private static String libraries() {
    StringJoiner path = new StringJoiner(":");
    for (String library : LIBRARIES) {
      String file = "/dev/convene/" + library + ".class";
      URL found = JvmProgram.class.getClassLoader().getResource(file.substring(1));
      if (found != null) {
        String url = found.toString();
        String home = url.substring(0, url.length() - file.length()).replaceAll("^jar:|!$", "");
        path.add(Path.of(URI.create(home)).toString());
      }
    }
    return path.toString();
  }
}
