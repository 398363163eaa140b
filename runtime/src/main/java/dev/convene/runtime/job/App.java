package dev.convene.runtime.job;

import dev.convene.buffer.bytes.RawText;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/**
 * One program of a job.
 *
 * @param command the program and its arguments. Text here and in the environment may carry any
 *     bytes but NUL, as {@link RawText} describes
 * @param ranks how many to start; empty for one in each slot
 * @param environment all of the ranks' variables, before Convene adds its own
 * @param directory where they start, as an absolute path
 */
public record App(
    List<String> command, OptionalInt ranks, Map<String, String> environment, String directory) {
  public App {
    command = List.copyOf(command);
    environment = Collections.unmodifiableMap(new LinkedHashMap<>(environment));
    if (command.isEmpty()) {
      throw new IllegalArgumentException("a command needs a program");
    }
    if (ranks.orElse(1) < 1) {
      throw new IllegalArgumentException("a program needs at least one rank");
    }
  }

  public App ranks(int count) {
    return new App(command, OptionalInt.of(count), environment, directory);
  }
}
