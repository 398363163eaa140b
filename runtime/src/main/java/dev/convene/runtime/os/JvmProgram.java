package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.StringTokenizer;
import org.jspecify.annotations.Nullable;

/**
 * Makes the {@code java} command that runs a {@code .java} or {@code .jar} file with Convene's
 * libraries. {@code NAME.class} is the class of that name on the ranks' {@code CLASSPATH}.
 */
final class JvmProgram {
  /** A program that embeds the runtime may lack the last three. {@code mpi} must be last. */
  private static final List<Library> LIBRARIES =
      List.of(
          new Library("buffer", "dev/convene/buffer/Buffer"),
          new Library("pmix", "dev/convene/pmix/Pmix"),
          new Library("runtime", "dev/convene/runtime/pool/Pool"),
          new Library("ranklog", "dev/convene/ranklog/CommIdentity"),
          new Library("comm", "dev/convene/comm/Communicator"),
          new Library("mpi", "mpi/MPIException"));

  /** The name of a library's module, and one of its classes. */
  private record Library(String name, String member) {}

  /** The share of a host's memory for all ranks' heaps. The rest is for the JVMs' other memory. */
  private static final double HEAP_PERCENT = 75;

  private static final String SOURCE_MAIN = "dev.convene.runtime.source.SourceMain";
  private static final String MODULE_PATH = "--module-path=";

  private JvmProgram() {}

  /** A {@code java} command, and whether it names a {@link RankCache}. */
  record Command(List<String> words, boolean usesCache) {}

  static Command command(Processes.ProgramSpec program) throws JobException {
    Processes.JvmSpec jvm = program.jvm().orElseThrow();
    String file = program.command().getFirst();
    List<String> users = usersOptions(program.environment(), jvm.options());
    List<String> main = mainWords(file, program.directory(), jvm, users);
    int ranks = Integer.parseInt(program.environment().getOrDefault("CONVENE_LOCAL_SIZE", "1"));
    boolean ownMpi =
        file.endsWith(".jar")
            ? MpiPackageSearch.inJar(find(file, program.directory()))
            : MpiPackageSearch.onClassPath(classPath(program, users), program.directory());
    // A cache suits only the modules that it was made with.
    List<String> cache =
        jvm.java().isPresent() || ownMpi
            ? List.of()
            : RankCache.options(main.contains(SOURCE_MAIN), users, HEAP_PERCENT / 100 / ranks);

    List<String> words = new ArrayList<>();
    words.add(
        jvm.java().isPresent()
            ? OtherJdk.java(jvm.java().get(), program)
            : System.getProperty("java.home") + "/bin/java");
    // A killed JVM would leave its perf data in /tmp.
    words.add("-XX:-UsePerfData");
    words.addAll(cache);
    addShares(words, ranks, String.join(" ", users));
    // The libraries are modules, because -jar ignores a class path. The JVM takes one module path.
    StringJoiner modulePath =
        libraries(ownMpi ? LIBRARIES.subList(0, LIBRARIES.size() - 1) : LIBRARIES);
    for (String option : jvm.options()) {
      if (option.startsWith(MODULE_PATH)) {
        modulePath.add(option.substring(MODULE_PATH.length()));
      } else {
        words.add(option);
      }
    }
    // These come last, so that an option which lacks its value cannot take the program for it.
    words.add(MODULE_PATH + modulePath);
    words.add("--add-modules=ALL-MODULE-PATH");
    words.add("--enable-native-access=dev.convene.runtime");
    words.addAll(main);
    words.addAll(program.command().subList(1, program.command().size()));
    return new Command(words, !cache.isEmpty());
  }

  /** The class path of a rank that has no {@code -jar}. An option overrides the variable. */
  private static String classPath(Processes.ProgramSpec program, List<String> options) {
    String path = program.environment().getOrDefault("CLASSPATH", ".");
    String before = "";
    for (String option : options) {
      if (List.of("-cp", "-classpath", "--class-path").contains(before)) {
        path = option;
      } else if (option.startsWith("--class-path=") || option.startsWith("-Djava.class.path=")) {
        path = option.substring(option.indexOf('=') + 1);
      }
      before = option;
    }
    return path;
  }

  /** The words that name the program to {@code java}. */
  private static List<String> mainWords(
      String file, String directory, Processes.JvmSpec jvm, List<String> options)
      throws JobException {
    if (file.endsWith(".class")) {
      return List.of(file.substring(0, file.length() - ".class".length()));
    }
    String path = find(file, directory);
    if (file.endsWith(".jar")) {
      return List.of("-jar", file);
    }
    // A JVM can open a path that is not ASCII only if it suits the rank's locale.
    return !isAscii(jvm.compiled()) || needsJdkLauncher(path, options)
        ? List.of(file)
        : List.of(SOURCE_MAIN, jvm.compiled(), String.valueOf(jvm.firstRank()), file);
  }

  /**
   * Whether only the JDK's own source-file mode can run a source file. That is so if the file may
   * be part of a module, or with {@code --source}, which an argument file may hold too.
   */
  private static boolean needsJdkLauncher(String path, List<String> options) {
    for (String option : options) {
      if (option.startsWith("--source") || option.startsWith("@")) {
        return true;
      }
    }
    long device = deviceOf(path.substring(0, path.lastIndexOf('/') + 1));
    for (int end = path.lastIndexOf('/'); end >= 0; end = path.lastIndexOf('/', end - 1)) {
      String directory = path.substring(0, end + 1);
      if (deviceOf(directory) != device) {
        // In an automounter's directory, such as /home, the search for a name may take seconds.
        return false;
      } else if (FileStatus.of(directory + "module-info.java").isPresent()) {
        return true;
      }
    }
    return false;
  }

  private static boolean isAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) > 127) {
        return false;
      }
    }
    return true;
  }

  private static long deviceOf(String directory) {
    Optional<FileStatus> status = FileStatus.of(directory);
    return status.isPresent() ? status.get().device() : -1;
  }

  /**
   * The user's options, in the order in which the JVM reads them. A quoted value with a space
   * becomes several words, which match no option that is looked for.
   */
  private static List<String> usersOptions(Map<String, String> variables, List<String> given) {
    List<String> options = new ArrayList<>();
    addWords(variables.get("JAVA_TOOL_OPTIONS"), options);
    addWords(variables.get("JDK_JAVA_OPTIONS"), options);
    options.addAll(given);
    addWords(variables.get("_JAVA_OPTIONS"), options);
    return options;
  }

  private static void addWords(@Nullable String text, List<String> words) {
    if (text != null) {
      StringTokenizer tokens = new StringTokenizer(text, " \t\n\r\f\"'");
      while (tokens.hasMoreTokens()) {
        words.add(tokens.nextToken());
      }
    }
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
  private static void addShares(List<String> words, int ranks, String users) {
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
   * The module path of the libraries. A program that embeds the runtime finds them as resources,
   * because classes from an AOT cache have no code source.
   */
  private static StringJoiner libraries(List<Library> libraries) {
    StringJoiner path = new StringJoiner(":");
    String installation = System.getProperty("convene.home");
    for (Library library : libraries) {
      if (installation != null) {
        path.add(installation + "/lib/convene-" + library.name + ".jar");
        continue;
      }
      String file = "/" + library.member + ".class";
      URL found = JvmProgram.class.getClassLoader().getResource(file.substring(1));
      if (found != null) {
        String url = found.toString();
        String home =
            url.startsWith("jar:")
                ? url.substring("jar:".length(), url.length() - ("!" + file).length())
                : url.substring(0, url.length() - file.length());
        path.add(Path.of(URI.create(home)).toString());
      }
    }
    return path;
  }
}
