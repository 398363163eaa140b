package dev.convene.runtime.main;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.os.NativeLibrary;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What the user gave this process, byte for byte.
 *
 * @param descriptors the file descriptors above 2 that were open at the start, in rising order
 * @param directory an absolute path. If the working directory was deleted, only this process can
 *     use the path; see {@link #existingDirectory}
 * @param host the name of this host
 * @param files reads the files that the user names
 */
@SuppressWarnings("ArrayRecordComponent") // Callers are never compared.
public record Caller(
    List<String> arguments,
    Map<String, String> environment,
    int[] descriptors,
    String directory,
    String host,
    Limits limits,
    TextFile.Reader files) {
  /** Takes what the entry point found. Each variable has the form NAME=VALUE. */
  public static Caller of(byte[][] arguments, byte[][] variables, int[] descriptors)
      throws JobException {
    NativeLibrary.require();
    List<String> words = new ArrayList<>();
    for (byte[] argument : arguments) {
      words.add(RawText.decode(argument));
    }
    Map<String, String> environment = new LinkedHashMap<>();
    for (byte[] variable : variables) {
      String assignment = RawText.decode(variable);
      int equals = assignment.indexOf('=');
      if (equals > 0) {
        environment.putIfAbsent(assignment.substring(0, equals), assignment.substring(equals + 1));
      }
    }
    return new Caller(
        words,
        environment,
        descriptors,
        Invocation.directory(),
        Invocation.hostName(),
        Invocation.limits(),
        name -> Invocation.read(name, TextFile.MAX_SIZE));
  }

  /** The working directory, for use by other processes. */
  public String existingDirectory() throws JobException {
    if (directory.equals(Invocation.DELETED_DIRECTORY)) {
      throw new JobException(
          "the working directory no longer exists; change to another, or give --wdir an absolute path");
    }
    return directory;
  }

  /** A path as seen from the caller's directory. */
  public String resolve(String path) {
    return path.startsWith("/") ? path : directory + "/" + path;
  }
}
