package dev.convene.cli.doctor;

import static dev.convene.buffer.bytes.RawText.quoted;
import static dev.convene.cli.doctor.Finding.Check.SHARED_MEMORY;
import static dev.convene.cli.doctor.Finding.Check.TEMPORARY_DIRECTORY;
import static dev.convene.cli.doctor.Finding.Check.WORKING_DIRECTORY;

import dev.convene.cli.format.Table;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.text.Sizes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Checks the directories that every job uses. */
final class DirectoryChecks {
  /** Open MPI 5 maps this much for each rank. */
  private static final long SHARED_BYTES_PER_RANK = 16 << 20;

  /** Docker gives a container 64 MiB, which NCCL and PyTorch's data loaders outgrow. */
  private static final long MIN_SHARED_BYTES = 128 << 20;

  private static final long MIN_TEMPORARY_BYTES = 64 << 20;
  private static final Pattern NETWORK_TYPE =
      Pattern.compile("nfs4?|lustre|gpfs|beegfs|panfs|ceph|cifs|smb3|wekafs");
  private static final String SET_TMPDIR = "set TMPDIR to a directory on a local disk or a tmpfs";

  private DirectoryChecks() {}

  static Finding sharedMemory(int slots) {
    String enlarge =
        "mount a larger tmpfs there: --shm-size for Docker, an emptyDir of medium Memory on Kubernetes";
    try {
      long free = spaceAfterWriting("/dev/shm");
      return free >= Math.max(MIN_SHARED_BYTES, SHARED_BYTES_PER_RANK * slots)
          ? SHARED_MEMORY.ok("/dev/shm has room for a rank in each slot")
          : SHARED_MEMORY.warning(
              "/dev/shm has only %s free for %s, and a rank that finds it full dies of SIGBUS"
                  .formatted(Sizes.format(free), Table.count(slots, "slot")),
              "remove what old jobs have left, or " + enlarge);
    } catch (IOException e) {
      return SHARED_MEMORY.problem("no file can be written in /dev/shm", enlarge);
    }
  }

  static Finding temporaryDirectory(Map<String, String> environment) {
    String directory = environment.getOrDefault("TMPDIR", "");
    directory = directory.isEmpty() ? "/tmp" : directory;
    if (!directory.startsWith("/")) {
      return TEMPORARY_DIRECTORY.warning(
          "TMPDIR is the relative path " + quoted(directory) + ", which Convene does not use",
          SET_TMPDIR);
    }
    try {
      long free = spaceAfterWriting(directory);
      Optional<String> network = networkType(directory);
      if (network.isPresent()) {
        return TEMPORARY_DIRECTORY.warning(
            "%s is on %s, where an MPI's shared files are slow"
                .formatted(quoted(directory), network.get()),
            SET_TMPDIR);
      }
      return free >= MIN_TEMPORARY_BYTES
          ? TEMPORARY_DIRECTORY.ok(quoted(directory) + " can be written, and has room")
          : TEMPORARY_DIRECTORY.warning(
              quoted(directory) + " has only " + Sizes.format(free) + " free",
              "make room, or " + SET_TMPDIR);
    } catch (IOException | InvalidPathException e) {
      return TEMPORARY_DIRECTORY.warning(
          "no file can be written in " + quoted(directory), SET_TMPDIR);
    }
  }

  static Finding workingDirectory(String path) {
    return Invocation.exists(path)
        ? WORKING_DIRECTORY.ok(quoted(path) + " exists")
        : WORKING_DIRECTORY.problem(
            "the working directory " + quoted(path) + " does not exist",
            "run from a shared file system, name another with --wdir, or copy files with --stage");
  }

  /** Only a write shows a quota that is used up, or a rule of a security module. */
  private static long spaceAfterWriting(String directory) throws IOException {
    Path file = Files.createTempFile(Path.of(directory), "convene-doctor", "");
    try {
      Files.write(file, new byte[1]);
    } finally {
      Files.delete(file);
    }
    return Path.of(directory).toFile().getUsableSpace();
  }

  private static Optional<String> networkType(String directory) {
    try {
      return Optional.of(Files.getFileStore(Path.of(directory)).type())
          .filter(NETWORK_TYPE.asMatchPredicate());
    } catch (IOException unlisted) {
      // In a chroot, /proc/mounts lacks the file system of the root.
      return Optional.empty();
    }
  }
}
