package dev.convene.runtime.os.probe;

import static java.util.Objects.requireNonNullElse;

import dev.convene.buffer.bytes.RawText;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Reads {@code /proc}. What cannot be read, as for a process that has just ended, is empty or 0.
 */
public final class ProcFiles {
  private static final int MAX_SEARCHED = 32;
  private static final Pattern SHELL = Pattern.compile("(a|ba|da|k|z|c|tc|fi)?sh");

  private ProcFiles() {}

  /**
   * The process that does a rank's work: under any wrappers, the first with a parallel library, or
   * else the Python program or the head of the pipeline that they wait for.
   */
  public static int program(int rank) {
    List<Integer> family = new ArrayList<>(List.of(rank));
    for (int next = 0; next < family.size() && next < MAX_SEARCHED; next++) {
      family.addAll(children(family.get(next)));
      if (family.size() > 1 && hasMapped(family.get(next), "/libmpi", "/libpmi", "/libjvm.so")) {
        return family.get(next);
      }
    }
    int pid = rank;
    for (List<Integer> below = children(pid);
        family.size() > 1 && !below.isEmpty() && isWrapper(pid);
        below = children(pid)) {
      pid = below.size() == 1 ? below.getFirst() : awaited(below);
    }
    return pid;
  }

  /**
   * The child that a wrapper runs for its work. A monitor or a {@code tee} may have been started
   * before a Python program, but one that reads another child's output is only a filter.
   */
  private static int awaited(List<Integer> children) {
    List<String> outputs = children.stream().map(child -> target(child + "/fd/1")).toList();
    return children.stream()
        .filter(PythonStacks::hasInterpreter)
        .filter(
            child -> {
              String input = target(child + "/fd/0");
              return !input.startsWith("pipe:") || !outputs.contains(input);
            })
        .findFirst()
        .orElse(children.getFirst());
  }

  /** Where a symbolic link under {@code /proc} leads. */
  public static String target(String link) {
    try {
      return Files.readSymbolicLink(Path.of("/proc/" + link)).toString();
    } catch (IOException goneOrNotOurs) {
      return "";
    }
  }

  /** All processes that can be seen. */
  public static List<Integer> pids() {
    return Stream.of(requireNonNullElse(new File("/proc").list(), new String[0]))
        .filter(name -> Character.isDigit(name.charAt(0)))
        .map(Integer::valueOf)
        .toList();
  }

  /** A variable that the process was started with. */
  static String variable(int pid, String name) {
    return Stream.of(read(pid + "/environ").split("\0", -1))
        .filter(entry -> entry.startsWith(name + "="))
        .map(entry -> entry.substring(name.length() + 1))
        .findFirst()
        .orElse("");
  }

  private static List<Integer> children(int pid) {
    return Stream.of(words(read(pid + "/task/" + pid + "/children")))
        .map(Integer::valueOf)
        .toList();
  }

  /** The most resident memory that a process has had since it began its program. */
  public static long peakKilobytes(int pid) {
    return number(read(pid + "/status"), "VmHWM");
  }

  public static long stdinOffset(int pid) {
    return number(read(pid + "/fdinfo/0"), "pos");
  }

  public static String allowedCpus(int pid) {
    return field(read(pid + "/status"), "Cpus_allowed_list");
  }

  /** The CPU time that a process has used so far. */
  public static long cpuMicros(int pid) {
    return ProcStat.of(pid).map(ProcStat::cpuMicros).orElse(0L);
  }

  static boolean hasMapped(int pid, String... names) {
    String maps = read(pid + "/maps");
    return Stream.of(names).anyMatch(maps::contains);
  }

  /** The kernel's view of a process, such as {@code sleeping in the kernel's pipe_read}. */
  static String state(int pid) {
    String state = field(read(pid + "/status"), "State").replaceAll(".*\\(|\\)", "");
    String channel = read(pid + "/wchan").strip();
    return (state.isEmpty() ? "gone" : state)
        + (channel.length() > 1 ? " in the kernel's " + channel : "");
  }

  /**
   * Such as {@code pid 12 is in state D (disk sleep in the kernel's rpc_wait)}, for a thread of the
   * process that has not ended. The main thread is a zombie while it waits for the others.
   */
  public static Optional<String> liveState(int pid) {
    String[] threads = new File("/proc/" + pid + "/task").list();
    for (String thread : threads == null ? new String[0] : threads) {
      String state = field(read(thread + "/status"), "State");
      if (!state.isEmpty() && !state.startsWith("Z")) {
        String words = state(Integer.parseInt(thread));
        return Optional.of("pid " + pid + " is in state " + state.charAt(0) + " (" + words + ")");
      }
    }
    return Optional.empty();
  }

  /** The value of a {@code Name: value} line. */
  static String field(String text, String name) {
    int start = ("\n" + text).indexOf("\n" + name + ":");
    return start < 0
        ? ""
        : text.substring(start + name.length() + 1, (text + "\n").indexOf('\n', start)).strip();
  }

  static String read(String path) {
    try (InputStream in = new FileInputStream("/proc/" + path)) {
      return RawText.decode(in.readAllBytes());
    } catch (IOException goneOrNotOurs) {
      return "";
    }
  }

  /** Whether a process only waits for its child, as a shell script does. */
  private static boolean isWrapper(int pid) {
    String channel = read(pid + "/wchan");
    return channel.startsWith("do_wait")
        || channel.startsWith("kernel_wait")
        || channel.contains("sigsuspend")
        || SHELL.matcher(read(pid + "/comm").strip()).matches();
  }

  static long number(String text, String name) {
    String value = field(text, name);
    return value.isEmpty() ? 0 : Long.parseLong(value.substring(0, (value + " ").indexOf(' ')));
  }

  static String[] words(String text) {
    List<String> words = new ArrayList<>(List.of(text.strip().split(" ", -1)));
    words.removeIf(String::isEmpty);
    return words.toArray(new String[0]);
  }
}
