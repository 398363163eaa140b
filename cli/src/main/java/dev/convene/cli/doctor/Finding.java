package dev.convene.cli.doctor;

import dev.convene.buffer.bytes.RawText;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What one check has found. Hosts that have equal findings share a line of the report.
 *
 * @param advice what to do; empty only if all is well
 */
record Finding(Level level, Check check, String message, String advice) {
  enum Level {
    OK,
    /** Some jobs or some of Convene's commands will fail, or be slow. */
    WARNING,
    /** Most jobs will fail. */
    PROBLEM
  }

  /** The checks, in the order of the report. */
  enum Check {
    LOGINS,
    LINKS,
    VERSIONS,
    LIMITS,
    SHARED_MEMORY,
    TEMPORARY_DIRECTORY,
    WORKING_DIRECTORY,
    MPI,
    PROGRAM,
    GPUS,
    STACK_TOOLS,
    PTRACE;

    Finding ok(String message) {
      return new Finding(Level.OK, this, message, "");
    }

    Finding warning(String message, String advice) {
      return new Finding(Level.WARNING, this, message, advice);
    }

    Finding problem(String message, String advice) {
      return new Finding(Level.PROBLEM, this, message, advice);
    }
  }

  /** The name of a level or a check in the report. */
  static String nameOf(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  /** The line in which a rank reports it. A printable text has no tab and no newline. */
  String toLine() {
    return Stream.of(level.name(), check.name(), message, advice)
        .map(RawText::printable)
        .collect(Collectors.joining("\t", "", "\n"));
  }

  /** Empty for any other line, such as a warning of the JVM. */
  static Optional<Finding> ofLine(String line) {
    List<String> fields = List.of(line.split("\t", -1));
    try {
      return fields.size() != 4
          ? Optional.empty()
          : Optional.of(
              new Finding(
                  Level.valueOf(fields.get(0)),
                  Check.valueOf(fields.get(1)),
                  fields.get(2),
                  fields.get(3)));
    } catch (IllegalArgumentException notAFinding) {
      return Optional.empty();
    }
  }
}
