package dev.convene.runtime.main;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.os.NativeLibrary;
import dev.convene.runtime.os.SystemException;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.List;
import java.util.Map;

/**
 * What the user gave this process, byte for byte.
 *
 * @param directory an absolute path
 * @param host the name of this host
 * @param files reads the files that the user names
 */
public record Caller(
    List<String> arguments,
    Map<String, String> environment,
    String directory,
    String host,
    Limits limits,
    TextFile.Reader files) {
  /**
   * Uses only the number of {@code main}'s arguments. The JVM has replaced the bytes that are not
   * text, so they are read again from /proc.
   */
  public static Caller of(String[] arguments) throws JobException {
    if (!System.getProperty("os.name", "").equals("Linux")) {
      throw new JobException("Convene runs on Linux only");
    }
    NativeLibrary.require();
    try {
      return new Caller(
          Invocation.arguments(arguments.length),
          Invocation.environment(),
          Invocation.directory(),
          Invocation.hostName(),
          Invocation.limits(),
          name -> Invocation.read(name, TextFile.MAX_SIZE));
    } catch (SystemException e) {
      throw new JobException(requireNonNull(e.getMessage()));
    }
  }

  /** A path as seen from the caller's directory. */
  public String resolve(String path) {
    return path.startsWith("/") ? path : directory + "/" + path;
  }
}
