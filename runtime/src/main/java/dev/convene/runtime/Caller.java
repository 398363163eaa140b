package dev.convene.runtime;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.linux.Invocation;
import dev.convene.runtime.linux.SystemException;
import java.util.List;
import java.util.Map;

/**
 * What the user gave this process, byte for byte.
 *
 * @param directory an absolute path
 */
public record Caller(List<String> arguments, Map<String, String> environment, String directory) {
  /** Takes {@code main}'s arguments, for their number alone: the JVM has spoiled their bytes. */
  public static Caller of(String[] arguments) throws JobException {
    if (!System.getProperty("os.name", "").equals("Linux")) {
      throw new JobException("Convene runs on Linux only");
    }
    try {
      return new Caller(
          Invocation.arguments(arguments.length), Invocation.environment(), Invocation.directory());
    } catch (SystemException e) {
      throw new JobException(requireNonNull(e.getMessage()));
    }
  }
}
