package dev.convene.runtime.os.probe;

import dev.convene.runtime.core.inspect.StackFrame;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.command.CommandOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the source lines of addresses in a file, with the addr2line of elfutils, LLVM or binutils.
 */
public final class Addr2line {
  /** The best first. In a stripped file, binutils' names a function that is only nearby. */
  private static final List<String> TOOLS = List.of("eu-addr2line", "llvm-addr2line", "addr2line");

  private static final Pattern ADDRESS = Pattern.compile("0x(\\p{XDigit}{1,16})");
  private static final Pattern SOURCE = Pattern.compile("(?:.*/)?([^/]+?:[1-9]\\d*)(?:[: ][^/]*)?");
  private static final Pattern SYSTEM_LIBRARY = Pattern.compile("(/usr)?/lib(64)?/.*");

  private Addr2line() {}

  public static Map<Long, List<StackFrame>> of(String file, List<Long> addresses)
      throws JobException {
    List<String> tools =
        TOOLS.stream().filter(tool -> CommandOutput.find(tool).isPresent()).limit(2).toList();
    if (tools.isEmpty()) {
      throw new JobException("no addr2line is on this host's PATH; install elfutils or binutils");
    }
    Map<Long, List<StackFrame>> first = of(tools.getFirst(), file, addresses);
    if (tools.size() == 1 || hasSources(first) || SYSTEM_LIBRARY.matcher(file).matches()) {
      return first;
    }
    // Older elfutils finds no line without .debug_aranges, which Clang leaves out.
    Map<Long, List<StackFrame>> second = of(tools.getLast(), file, addresses);
    return hasSources(second) ? second : first;
  }

  private static boolean hasSources(Map<Long, List<StackFrame>> known) {
    return known.values().stream().flatMap(List::stream).anyMatch(at -> !at.source().isEmpty());
  }

  private static Map<Long, List<StackFrame>> of(String tool, String file, List<Long> addresses)
      throws JobException {
    try {
      CommandOutput.Ended ended =
          CommandOutput.run(command(tool, "-e", file, addresses), StackTool.environment());
      Map<Long, List<StackFrame>> known =
          parse(ended.text().lines().toList(), file, !SYSTEM_LIBRARY.matcher(file).matches());
      // elfutils exits with 1 if only the last address has no line.
      if (known.isEmpty() && ended.code() != 0) {
        throw ended.failure();
      }
      return known;
    } catch (IOException e) {
      throw new JobException(String.valueOf(e.getMessage()));
    }
  }

  /** The frames at an address in a process's own code, by elfutils; none if they are not known. */
  static List<StackFrame> inProcess(int pid, long address, String module, long deadline)
      throws IOException {
    List<String> command = command("eu-addr2line", "-p", String.valueOf(pid), List.of(address));
    return parse(StackTool.run(deadline, command.toArray(String[]::new)), module, true)
        .getOrDefault(address, List.of());
  }

  private static List<String> command(
      String tool, String option, String target, List<Long> addresses) {
    List<String> command = new ArrayList<>(List.of(tool, "-a", "-f", "-i", "-C", option, target));
    addresses.forEach(address -> command.add("0x" + Long.toHexString(address)));
    return command;
  }

  /** Each address is followed by two lines, a function and its source, for each inlined call. */
  static Map<Long, List<StackFrame>> parse(List<String> output, String file, boolean own) {
    Map<Long, List<StackFrame>> known = new HashMap<>();
    List<StackFrame> frames = new ArrayList<>();
    List<String> lines = output.stream().filter(line -> !line.contains("addr2line: ")).toList();
    int next = 0;
    while (next + 1 < lines.size()) {
      String line = lines.get(next++);
      Matcher address = ADDRESS.matcher(line);
      if (address.matches()) {
        frames = new ArrayList<>();
        known.put(Long.parseUnsignedLong(address.group(1), 16), frames);
      } else {
        Matcher source = SOURCE.matcher(lines.get(next++));
        String function = line.replaceFirst("^\\?\\?$| inlined at .*|@.*", "");
        frames.add(StackFrame.of(function, source.matches() ? source.group(1) : "", file, own));
      }
    }
    known.values().removeIf(List::isEmpty);
    return known;
  }
}
