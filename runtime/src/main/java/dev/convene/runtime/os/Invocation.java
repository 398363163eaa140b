package dev.convene.runtime.os;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * This process's arguments, environment and directory, as the original bytes. The JVM's own copies
 * lose any bytes that are not valid text.
 */
public final class Invocation {
  private static final int MAX_SIZE = 64 << 20;

  private Invocation() {}

  /** The last {@code count} words of the command line. */
  public static List<String> arguments(int count) {
    List<String> all =
        strings(
            Descriptors.readFile("/proc/self/cmdline", MAX_SIZE)
                .orElseThrow(() -> new SystemException("cannot read /proc; it must be mounted")));
    return all.subList(all.size() - count, all.size());
  }

  /**
   * The caller's variables. The launcher script hands them over on a descriptor, in base64, since
   * both the shell and the JVM change those that they are given.
   */
  public static Map<String, String> environment() {
    Integer descriptor = Integer.getInteger("convene.environment");
    byte[] block =
        descriptor == null
            ? Descriptors.readFile("/proc/self/environ", MAX_SIZE).orElse(new byte[0])
            : Base64.getMimeDecoder().decode(Descriptors.readAll(descriptor, MAX_SIZE));
    Map<String, String> variables = new LinkedHashMap<>();
    for (String assignment : strings(block)) {
      int equals = assignment.indexOf('=');
      if (equals > 0) {
        variables.putIfAbsent(assignment.substring(0, equals), assignment.substring(equals + 1));
      }
    }
    return variables;
  }

  public static String directory() {
    byte[] path = Libc.getcwd();
    if (path == null) {
      throw new SystemException("the working directory no longer exists");
    }
    return RawText.decode(path);
  }

  /** The effective user id. */
  public static int user() {
    return Libc.geteuid();
  }

  /** The effective group id. */
  public static int group() {
    return Libc.getegid();
  }

  public static String hostName() {
    return RawText.decode(Libc.gethostname());
  }

  public static Limits limits() {
    return ResourceLimits.current();
  }

  /** Reads a file that the user has named, which may be a pipe. It stops just past the limit. */
  public static byte[] read(String path, int limit) throws JobException {
    int descriptor = Descriptors.open(path, Descriptors.O_RDONLY, 0);
    if (descriptor < 0) {
      throw new JobException(
          "cannot read " + RawText.quoted(path) + ": " + Errno.describe(descriptor));
    }
    try {
      if (FileStatus.of(descriptor).filter(FileStatus::isDirectory).isPresent()) {
        throw new JobException("cannot read " + RawText.quoted(path) + ": it is a directory");
      }
      return Descriptors.readAll(descriptor, limit);
    } finally {
      Descriptors.close(descriptor);
    }
  }

  private static List<String> strings(byte[] block) {
    List<String> strings = new ArrayList<>();
    for (ByteReader in = new ByteReader(block); in.remaining() > 0; ) {
      strings.add(in.terminatedText());
    }
    return strings;
  }
}
