package dev.convene.runtime.core.inspect;

import dev.convene.runtime.job.Signal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NoSuchElementException;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * What {@code libconvene-backtrace.so} wrote as a process crashed. {@code record.c} describes the
 * file.
 *
 * @param fatalSignal the signal that ended the process, which a handler of the fault may have
 *     chosen
 * @param nanos the time on the host's monotonic clock
 * @param frames from the faulting one outwards
 */
public record CrashRecord(
    int pid,
    int parent,
    int thread,
    int fatalSignal,
    long nanos,
    Fault fault,
    List<Address> frames) {
  private static final String HEADING = "convene-crash 1";

  /** An access this near the stack pointer that faults has left the stack. */
  private static final long STACK_REACH = 64 << 10;

  /** The meanings of {@code si_code}, from 1. */
  private static final Map<Signal, List<String>> CAUSES =
      Map.of(
          Signal.SEGV,
          List.of("nothing is mapped there", "that access is not permitted there"),
          Signal.BUS,
          List.of("misaligned", "beyond the end of a mapped file, or its file system is full"),
          Signal.FPE,
          List.of(
              "integer division by zero",
              "integer overflow",
              "floating-point division by zero",
              "floating-point overflow",
              "floating-point underflow",
              "inexact floating-point result",
              "invalid floating-point operation"));

  private static final int SI_KERNEL = 0x80;

  /**
   * The signal with which the crash began.
   *
   * @param sender the pid that sent it, or 0 if it came from the kernel
   */
  public record Fault(Signal signal, int code, int sender, long address, long pc, long sp) {}

  /**
   * A place in code.
   *
   * @param file the program or library; empty if the place is in neither
   * @param offset the address in that file, as it was linked
   */
  public record Address(String file, long offset) {}

  private record Mapping(long end, String file) {}

  /** The signal of this number, if it is one by which a process dies of its own fault. */
  public static Optional<Signal> crashSignal(int number) {
    return Stream.of(Signal.SEGV, Signal.BUS, Signal.FPE, Signal.ILL, Signal.ABRT)
        .filter(signal -> signal.number() == number)
        .findFirst();
  }

  /** Empty if the text is no such record, as when the process was killed while it wrote. */
  public static Optional<CrashRecord> parse(String text) {
    List<String> lines = List.of(text.split("\n", -1));
    int maps = lines.indexOf("maps");
    if (maps < 3 || !lines.getFirst().equals(HEADING)) {
      return Optional.empty();
    }
    try {
      long[] process = numbers(lines.get(1));
      long[] at = numbers(lines.get(2));
      Fault fault =
          new Fault(
              crashSignal((int) at[0]).orElseThrow(),
              (int) at[1],
              (int) at[2],
              at[3],
              at[4],
              at[5]);
      // The last line is empty, or has been cut short.
      var mappings = mappings(lines.subList(maps + 1, Math.max(maps + 1, lines.size() - 1)));
      List<Address> frames = frames(lines.subList(3, maps), fault, mappings);
      return Optional.of(
          new CrashRecord(
              (int) process[0],
              (int) process[1],
              (int) process[2],
              (int) process[3],
              process[4],
              fault,
              frames));
    } catch (NumberFormatException | NoSuchElementException | IndexOutOfBoundsException damaged) {
      return Optional.empty();
    }
  }

  /** Such as "SIGSEGV at address 0x8 (nothing is mapped there)". */
  public String describeFault() {
    Signal signal = fault.signal;
    if (fault.sender != 0 || signal == Signal.ABRT) {
      return signal + (fault.sender == pid ? " from itself" : " from pid " + fault.sender);
    } else if (fault.code == SI_KERNEL) {
      return signal + " (a general protection fault, which has no address)";
    }
    List<String> causes = CAUSES.getOrDefault(signal, List.of());
    String cause = fault.code > 0 && fault.code <= causes.size() ? causes.get(fault.code - 1) : "";
    if (signal == Signal.SEGV && fault.address == fault.pc) {
      cause = "a jump to where there is no code";
    } else if (signal == Signal.SEGV && Math.abs(fault.address - fault.sp) < STACK_REACH) {
      cause = thread == pid ? "a stack overflow; see ulimit -s" : "a stack overflow";
    }
    return signal
        + " at address 0x"
        + Long.toHexString(fault.address)
        + (cause.isEmpty() ? "" : " (" + cause + ")");
  }

  /** The unwinder starts in the signal handlers, which are left out. */
  private static List<Address> frames(
      List<String> lines, Fault fault, NavigableMap<Long, Mapping> mappings) {
    List<Address> frames = new ArrayList<>();
    boolean reachedFault = false;
    for (String line : lines) {
      long[] frame = numbers(line);
      boolean interrupted = frame[1] != 0;
      if (interrupted && !reachedFault) {
        frames.clear();
        reachedFault = frame[0] == fault.pc;
      }
      // A return address may belong to the line after the call.
      long pc = interrupted ? frame[0] : frame[0] - 1;
      Map.Entry<Long, Mapping> mapping = mappings.floorEntry(pc);
      frames.add(
          mapping != null && pc < mapping.getValue().end()
              ? new Address(mapping.getValue().file(), pc - frame[2])
              : new Address("", pc));
    }
    // After a jump to a bad address, the stack starts at the caller.
    return reachedFault || fault.address == fault.pc ? frames : List.of(new Address("", fault.pc));
  }

  private static NavigableMap<Long, Mapping> mappings(List<String> lines) {
    NavigableMap<Long, Mapping> mappings = new TreeMap<>();
    for (String line : lines) {
      int path = line.indexOf('/');
      if (path > 0) {
        int dash = line.indexOf('-');
        mappings.put(
            Long.parseUnsignedLong(line, 0, dash, 16),
            new Mapping(
                Long.parseUnsignedLong(line, dash + 1, line.indexOf(' '), 16),
                line.substring(path)));
      }
    }
    return mappings;
  }

  private static long[] numbers(String line) {
    String[] words = line.split(" ", -1);
    long[] numbers = new long[words.length - 1];
    for (int i = 0; i < numbers.length; i++) {
      numbers[i] = Long.parseUnsignedLong(words[i + 1], 16);
    }
    return numbers;
  }
}
