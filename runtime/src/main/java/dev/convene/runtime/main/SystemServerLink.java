package dev.convene.runtime.main;

import static java.util.Objects.requireNonNull;

import dev.convene.pmix.standard.Standard;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.RunDirectory;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The file by which libpmix finds a host's system server. It is in a directory that all users can
 * write, so it is only a symbolic link to the rendezvous file, which stays private.
 */
final class SystemServerLink {
  private final Path link;
  private final Path rendezvous;

  private SystemServerLink(Path link, Path rendezvous) {
    this.link = link;
    this.rendezvous = rendezvous;
  }

  /** Makes the link, in the directory where a tool with these variables looks for it. */
  static SystemServerLink create(Path rendezvous, String host, Map<String, String> environment)
      throws JobException {
    String directory =
        Stream.of("PMIX_SYSTEM_TMPDIR", "TMPDIR", "TEMP", "TMP")
            .filter(environment::containsKey)
            .map(name -> requireNonNull(environment.get(name)))
            .findFirst()
            .orElse("/tmp");
    Path link = Path.of(directory, Standard.KEY_PREFIX + "sys." + host).toAbsolutePath();
    try {
      if (isStale(link, rendezvous)) {
        Files.delete(link);
      }
      return new SystemServerLink(Files.createSymbolicLink(link, rendezvous), rendezvous);
    } catch (FileAlreadyExistsException e) {
      throw new JobException(
          "this host has a PMIx system server already; if it has ended, remove " + link);
    } catch (IOException e) {
      throw new JobException(
          "cannot be the PMIx system server: cannot make " + link + " (" + e + ")");
    }
  }

  /** Leaves a link alone that has been given to another server meanwhile. */
  void remove() {
    try {
      if (Files.readSymbolicLink(link).equals(rendezvous)) {
        Files.delete(link);
      }
    } catch (IOException expected) {
      // The link has gone, or the next system server replaces it.
    }
  }

  /** Whether the link is that of a Convene that was killed. */
  private static boolean isStale(Path link, Path rendezvous) throws IOException {
    if (!Files.isSymbolicLink(link)) {
      return false;
    }
    // The listing removes the directories whose owners are dead.
    var _ = RunDirectory.names(PoolTools.DIRECTORY_PREFIX);
    // An earlier process with this pid has left a link to this very file.
    return Files.notExists(link) || Files.readSymbolicLink(link).equals(rendezvous);
  }
}
