package dev.convene.interop.crash;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;

/** The program {@code faults.c}, and the frames that its crashes must show. */
final class Crashes {
  static final Path SOURCE = Checkout.PROGRAMS.resolve("c/faults.c");
  static final String NULL_POINTER = "got SIGSEGV at address 0x10 (nothing is mapped there)";

  private Crashes() {}

  static Path program(String... flags) {
    return Programs.c("faults", List.of(flags));
  }

  /** The frame of the line that has the comment "at MARK". */
  static String frame(String function, String mark) {
    try {
      List<String> lines = Files.readAllLines(SOURCE);
      int index =
          IntStream.range(0, lines.size())
              .filter(i -> lines.get(i).endsWith("/* at " + mark + " */"))
              .findFirst()
              .orElseThrow();
      return function + " (faults.c:" + (index + 1) + ")";
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The whole stack of {@code faults segv}. */
  static List<String> segvStack() {
    return List.of(frame("store", "store"), frame("crash", "segv"), frame("main", "main"));
  }

  /** The frames that Convene has printed. */
  static List<String> stack(Outcome job) {
    return job.notices().stream()
        .filter(line -> line.matches("convene:   [^|].*"))
        .map(line -> line.substring("convene:   ".length()))
        .toList();
  }

  /** The lines of stderr that Convene has quoted. */
  static List<String> quote(Outcome job) {
    return job.notices().stream()
        .filter(line -> line.startsWith("convene:   | "))
        .map(line -> line.substring("convene:   | ".length()))
        .toList();
  }
}
