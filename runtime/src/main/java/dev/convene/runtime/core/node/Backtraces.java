package dev.convene.runtime.core.node;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.inspect.CrashRecord;
import dev.convene.runtime.core.inspect.CrashRecord.Address;
import dev.convene.runtime.core.inspect.StackFrame;
import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * {@code --backtrace} for one job on this host. Each process of a rank gets a library that writes a
 * {@link CrashRecord} into the job's directory, and this class turns that into text. Only {@link
 * #addOwnVariable} may be called on the event loop.
 */
final class Backtraces {
  private static final String LIBRARY = "libconvene-backtrace.so";
  private static final String VARIABLE = "CONVENE_BACKTRACE";
  private static final int MAX_RECORD_BYTES = 8 << 20;
  private static final int MAX_RECORDS = 16;
  private static final int MAX_LINES = 40;
  private static final int MAX_NAME = 200;

  /** The C library's functions under a thread's first function. */
  private static final Set<String> THREAD_STARTS =
      Set.of("start_thread", "__libc_start_call_main", "__libc_start_main");

  private final Storage storage;
  private final Storage.TempDir directory;

  Backtraces(Storage storage, Storage.TempDir directory) {
    this.storage = storage;
    this.directory = directory;
  }

  /** Preloads the library after the user's own preloads. */
  void addVariables(Map<String, String> variables) throws JobException {
    String library =
        storage
            .library(LIBRARY, directory)
            .orElseThrow(
                () ->
                    new JobException(
                        "--backtrace needs lib/" + LIBRARY + ", which this Convene lacks"));
    variables.merge("LD_PRELOAD", library, (own, ours) -> own + ":" + ours);
    variables.remove(VARIABLE);
    // AddressSanitizer would refuse to run behind a preloaded library.
    variables.merge("ASAN_OPTIONS", "verify_asan_link_order=0", (own, ours) -> ours + ":" + own);
  }

  /** The warning for a program into which the library cannot be loaded. */
  Optional<String> warning(String program) {
    return storage.isStatic(program)
        ? Optional.of(
            "--backtrace cannot show a crash of "
                + RawText.quoted(program)
                + ", which is linked statically; link it dynamically, or read a core file")
        : Optional.empty();
  }

  void addOwnVariable(int rank, Map<String, String> variables) {
    variables.put(VARIABLE, directory.path() + "/" + prefix(rank));
  }

  /**
   * The fault and the stack of the rank's process that crashed, or nothing if none did.
   *
   * @param pid the process that Convene started for the rank, which ended with {@code exit}
   * @param withoutSources is first given the same with bare addresses, which takes no time
   */
  List<String> describe(int rank, int pid, Exit exit, Consumer<List<String>> withoutSources) {
    Optional<CrashRecord> found = find(rank, pid, exit);
    if (found.isEmpty()) {
      return List.of();
    }
    CrashRecord crash = found.get();
    String process = crash.pid() == pid ? "it" : "its process " + crash.pid();
    String thread = crash.thread() == crash.pid() ? "" : ", in thread " + crash.thread();
    List<String> lines = new ArrayList<>();
    lines.add(process + " got " + crash.describeFault() + thread + ":");
    List<String> bare = new ArrayList<>(lines);
    bare.addAll(withoutRepeats(places(crash.frames(), Map.of())));
    withoutSources.accept(bare);
    addStack(crash.frames(), lines);
    return lines;
  }

  private static String prefix(int rank) {
    return "crash-" + rank + "-";
  }

  private Optional<CrashRecord> find(int rank, int pid, Exit exit) {
    String own = prefix(rank) + Integer.toHexString(pid);
    List<CrashRecord> records =
        storage.list(directory.path()).stream()
            .filter(name -> name.startsWith(prefix(rank)))
            // The rank's own process goes first, and then the highest pids, which are the latest.
            .sorted(
                Comparator.<String, Boolean>comparing(own::equals)
                    .thenComparingInt(String::length)
                    .thenComparing(Comparator.naturalOrder())
                    .reversed())
            .limit(MAX_RECORDS)
            .map(name -> storage.read(directory.path() + "/" + name, 0, MAX_RECORD_BYTES))
            .flatMap(bytes -> CrashRecord.parse(RawText.decode(bytes)).stream())
            .filter(crash -> crash.pid() == pid ? isDeathBy(exit, crash) : mayFollow(exit, crash))
            .sorted(Comparator.comparingLong(CrashRecord::nanos).reversed())
            .toList();
    return records.stream().filter(crash -> !isPassedOn(crash, records)).findFirst();
  }

  private static boolean isDeathBy(Exit exit, CrashRecord crash) {
    return exit.signal() == crash.fatalSignal();
  }

  /** A wrapper may exit with any code after its program's crash, but no other signal ends it. */
  private static boolean mayFollow(Exit exit, CrashRecord crash) {
    return exit.signal() == 0 || isDeathBy(exit, crash);
  }

  /** Whether a wrapper, such as {@code timeout}, has only raised the signal of its program. */
  private static boolean isPassedOn(CrashRecord crash, List<CrashRecord> all) {
    return crash.fault().sender() == crash.pid()
        && all.stream()
            .anyMatch(
                other ->
                    other.parent() == crash.pid() && other.fatalSignal() == crash.fatalSignal());
  }

  private void addStack(List<Address> addresses, List<String> lines) {
    Map<Address, List<StackFrame>> known = new HashMap<>();
    String problem = "";
    Map<String, List<Long>> byFile =
        addresses.stream()
            .filter(address -> !address.file().isEmpty())
            .distinct()
            .collect(groupingBy(Address::file, mapping(Address::offset, toList())));
    for (Map.Entry<String, List<Long>> file : byFile.entrySet()) {
      try {
        storage
            .sourceLines(file.getKey(), file.getValue())
            .forEach((offset, frames) -> known.put(new Address(file.getKey(), offset), frames));
      } catch (JobException e) {
        problem = e.failure().message();
      }
    }
    lines.addAll(withoutRepeats(places(addresses, known)));
    if (!problem.isEmpty()) {
      lines.add("source lines are missing: " + problem);
    } else if (known.values().stream()
        .flatMap(List::stream)
        .noneMatch(frame -> frame.own() && !frame.source().isEmpty())) {
      lines.add("for source lines, compile with -g and do not strip");
    }
  }

  /** A line for each frame, down to {@code main} or the thread's first function. */
  private static List<String> places(
      List<Address> addresses, Map<Address, List<StackFrame>> known) {
    List<String> places = new ArrayList<>();
    for (Address address : addresses) {
      String file = address.file().substring(address.file().lastIndexOf('/') + 1);
      String raw = file + (file.isEmpty() ? "0x" : "+0x") + Long.toHexString(address.offset());
      for (StackFrame frame :
          known.getOrDefault(address, List.of(new StackFrame("", "", 0, "", false)))) {
        String function = frame.function();
        if (THREAD_STARTS.contains(function) && !places.isEmpty()) {
          return places;
        }
        String name =
            function.length() > MAX_NAME ? function.substring(0, MAX_NAME) + "..." : function;
        String where = frame.source().isEmpty() ? raw : frame.source();
        places.add(RawText.printable(name.isEmpty() ? where : name + " (" + where + ")"));
        if (function.equals("main")) {
          return places;
        }
      }
    }
    return places;
  }

  private static List<String> withoutRepeats(List<String> places) {
    List<String> lines = new ArrayList<>();
    int next = 0;
    while (next < places.size() && lines.size() < MAX_LINES) {
      int first = next;
      while (next < places.size() && places.get(next).equals(places.get(first))) {
        next++;
      }
      // The library records only so many frames, so a run that reaches the end may be longer.
      String times = (next == places.size() ? ", at least " : ", ") + (next - first) + " times";
      lines.add("  " + places.get(first) + (next - first > 1 ? times : ""));
    }
    if (next < places.size()) {
      lines.add("  and more frames");
    }
    return lines;
  }
}
