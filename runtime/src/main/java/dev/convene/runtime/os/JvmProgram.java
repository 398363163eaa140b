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
  /** A class of each library. A program that embeds the runtime may lack the last three. */
  private static final List<String> LIBRARIES =
      List.of(
          "dev/convene/buffer/Buffer",
          "dev/convene/pmix/Pmix",
          "dev/convene/runtime/pool/Pool",
          "dev/convene/ranklog/CommIdentity",
          "dev/convene/comm/Communicator",
          "mpi/MPIException");

  /** The share of a host's memory for all ranks' heaps. The rest is for the JVMs' other memory. */
  private static final double HEAP_PERCENT = 75;

  private JvmProgram() {}

  /** Expands a JVM program into a {@code java} command, and returns any other command unchanged. */
  static List<String> expand(List<String> command, String directory, Map<String, String> variables)
      throws JobException {
    String file = command.getFirst();
    boolean named = file.endsWith(".class");
    if (!named && !file.endsWith(".java") && !file.endsWith(".jar")) {
      return command;
    }
    if (!named) {
      find(file, directory);
    }
    // Modules, because -jar ignores a class path. No perf data, because a killed JVM would leave it
    // in /tmp.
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

  /** The path of a {@code .java} or {@code .jar} file, which must exist. */
  static String find(String file, String directory) throws JobException {
    String path = file.startsWith("/") ? file : directory + "/" + file;
    if (FileStatus.of(path).isEmpty()) {
      throw new JobException(
          Failure.NOT_FOUND, "cannot run '" + RawText.printable(file) + "': no such file");
    }
    return path;
  }

  /**
   * Divides memory and GC threads among a host's ranks. By default each JVM would plan for a
   * quarter of the memory and for all of the cores.
   */
  private static void addShares(List<String> words, Map<String, String> variables) {
    int ranks = Integer.parseInt(variables.getOrDefault("CONVENE_LOCAL_SIZE", "1"));
    String users =
        variables.getOrDefault("JDK_JAVA_OPTIONS", "")
            + variables.getOrDefault("JAVA_TOOL_OPTIONS", "");
    // An -Xmx of the user's overrides this flag anyway.
    if (!users.contains("MaxRAMPercentage")) {
      words.add("-XX:MaxRAMPercentage=" + HEAP_PERCENT / ranks);
    }
    if (ranks > 1 && !users.contains("GCThreads")) {
      int cores = Runtime.getRuntime().availableProcessors();
      words.add("-XX:ParallelGCThreads=" + Math.max(1, cores / ranks));
    }
  }

  /**
   * The module path of the libraries. It is found through resources, because classes from the AOT
   * cache have no code source.
   */
  private static String libraries() {
    StringJoiner path = new StringJoiner(":");
    for (String library : LIBRARIES) {
      String file = "/" + library + ".class";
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
