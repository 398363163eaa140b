package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.os.probe.ProcFiles;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the {@link RunDirectory}s of one Slurm job on this host.
 *
 * <p>A search by name would not do: a job's script may set TMPDIR, Slurm may give the job a /tmp of
 * its own, and other jobs of the user may share the host. But an owner keeps its directory open, so
 * /proc has a path to it, beside the owner's environment.
 */
public final class SlurmJobDirectories {
  private static final int MAX_ENVIRONMENT = 16 << 20;

  private SlurmJobDirectories() {}

  /** The path of each by its name, for this user's processes that have this SLURM_JOB_ID. */
  public static Map<String, String> find(String jobId) {
    int user = Invocation.user();
    Pattern runDirectory =
        Pattern.compile("/convene\\.[^./]*\\." + Integer.toUnsignedString(user) + "\\.([\\w-]+)$");
    Map<String, String> found = new TreeMap<>();
    for (int pid : ProcFiles.pids()) {
      String process = "/proc/" + pid;
      if (FileStatus.of(process).filter(file -> file.owner() == user).isEmpty()) {
        continue;
      }
      // The descriptors come first, since reading a stalled process's environment can hang.
      for (String descriptor : Directories.list(process + "/fd")) {
        String path = process + "/fd/" + descriptor;
        Matcher name = runDirectory.matcher(ProcFiles.target(pid + "/fd/" + descriptor));
        if (name.find() && isInJob(process, jobId) && TempDirectory.isOwn(path + "/.", user)) {
          found.putIfAbsent(name.group(1), path);
        }
      }
    }
    return found;
  }

  /** The entry point may have wrapped the variable; see {@code environment.c}. */
  private static boolean isInJob(String process, String jobId) {
    byte[] variables =
        Descriptors.readFile(process + "/environ", MAX_ENVIRONMENT).orElse(new byte[0]);
    return Pattern.compile(
            "(^|\0)(CONVENE_VARIABLE_\\d+=)?SLURM_JOB_ID=" + Pattern.quote(jobId) + "\0")
        .matcher(RawText.decode(variables))
        .find();
  }
}
