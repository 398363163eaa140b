package dev.convene.runtime.os;

import dev.convene.buffer.bytes.RawText;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps a topology that hwloc has exported, in memory and in {@code ~/.cache/convene/hwloc}.
 *
 * <p>A topology is stored behind a fingerprint of all that it depends on, and is used only while
 * the fingerprint is the same. The kernel's count of uevents is part of that: it grows whenever a
 * CPU, memory or a device comes, goes or is renamed.
 *
 * <p>A file is used only if it is this user's, and no other user may write to it.
 */
final class HwlocCache {
  private static final int WRITABLE_BY_OTHERS = 0022;

  private final Map<String, String> inMemory;
  private final String name;
  private final String fingerprint;
  private final String path;

  /**
   * The cache of the topology that this library would export now.
   *
   * @param inMemory what this process has kept: the fingerprint followed by the XML, by name
   */
  HwlocCache(
      Map<String, String> inMemory,
      String library,
      String libraryPath,
      String devices,
      boolean useFile) {
    this.inMemory = inMemory;
    name = Integer.toHexString(library.hashCode()) + "." + devices;
    fingerprint = fingerprint(library, libraryPath);
    String folder = useFile ? folder() : "";
    path = folder.isEmpty() ? "" : folder + "/" + Invocation.hostName() + "." + name;
  }

  boolean canBeKept() {
    return !fingerprint.isEmpty();
  }

  boolean hasFile() {
    return !path.isEmpty();
  }

  /** The XML, or an empty text if this process has failed to export it. */
  Optional<String> get() {
    if (!canBeKept()) {
      return Optional.empty();
    }
    String stored = inMemory.getOrDefault(name, "");
    if (!stored.startsWith(fingerprint)) {
      stored = hasFile() ? readOwnFile(path) : "";
      if (!stored.startsWith(fingerprint) || !isWhole(stored)) {
        return Optional.empty();
      }
      inMemory.put(name, stored);
    }
    return Optional.of(stored.substring(fingerprint.length()));
  }

  void put(String xml) {
    if (canBeKept()) {
      inMemory.put(name, fingerprint + xml);
      if (hasFile() && !xml.isEmpty()) {
        replace(new File(path), fingerprint + xml);
      }
    }
  }

  /** Whether XML is not cut short, as it is in a file that is still being written. */
  static boolean isWhole(String xml) {
    return xml.endsWith("</topology>\n");
  }

  /** A file's text; empty if it cannot be read. */
  static String read(String path) {
    // The AOT cache lacks the exception for a missing file, and many of these files are missing.
    if (!new File(path).exists()) {
      return "";
    }
    try (InputStream in = new FileInputStream(path)) {
      return RawText.decode(in.readAllBytes());
    } catch (IOException unreadable) {
      return "";
    }
  }

  /** Empty if this kernel does not say when the hardware changes. */
  private static String fingerprint(String library, String libraryPath) {
    String boot = read("/proc/sys/kernel/random/boot_id");
    String uevents = read("/sys/kernel/uevent_seqnum");
    if (boot.isEmpty() || uevents.isEmpty()) {
      return "";
    }
    StringBuilder text = new StringBuilder(boot).append(uevents);
    for (String line : read("/proc/self/cgroup").split("\n", -1)) {
      String[] fields = line.split(":", 3);
      if (fields.length == 3 && (fields[1].isEmpty() || fields[1].contains("devices"))) {
        // This cgroup may hide GPUs.
        text.append(line).append('\n');
      }
      if (fields.length == 3 && fields[1].isEmpty()) {
        // In cgroup v2, only an ancestor may have the cpuset controller.
        for (File group = new File(fields[2]); group != null; group = group.getParentFile()) {
          text.append(read("/sys/fs/cgroup" + group + "/cpuset.cpus.effective"));
          text.append(read("/sys/fs/cgroup" + group + "/cpuset.mems.effective"));
        }
      } else if (fields.length == 3 && fields[1].contains("cpuset")) {
        // A container has its own cgroup at the root of the mount.
        for (String group : new String[] {fields[2], ""}) {
          text.append(read("/sys/fs/cgroup/cpuset" + group + "/cpuset.effective_cpus"));
          text.append(read("/sys/fs/cgroup/cpuset" + group + "/cpuset.effective_mems"));
        }
      }
    }
    text.append(read("/proc/sys/vm/nr_hugepages"));
    // These namespaces decide what sysfs shows.
    text.append(inode("/proc/self/ns/mnt")).append(' ').append(inode("/proc/self/ns/net"));
    File file = new File(library.startsWith("/") ? library : "/etc/ld.so.cache");
    text.append('\n').append(library).append(' ').append(file.lastModified());
    return text.append('\n').append(libraryPath).append("\n\n").toString();
  }

  private static long inode(String path) {
    Optional<FileStatus> status = FileStatus.of(path);
    return status.isPresent() ? status.get().inode() : 0;
  }

  /** Empty if the user has no home of their own, as under {@code sudo -E}. */
  private static String folder() {
    String xdg = System.getenv("XDG_CACHE_HOME");
    boolean useXdg = xdg != null && xdg.startsWith("/");
    String base = useXdg ? xdg : System.getenv("HOME");
    return base != null && base.startsWith("/") && isOwn(FileStatus.of(base))
        ? base + (useXdg ? "" : "/.cache") + "/convene/hwloc"
        : "";
  }

  /** The owner is checked after the open, so the file cannot be swapped in between. */
  private static String readOwnFile(String path) {
    int descriptor = Descriptors.open(path, Descriptors.O_RDONLY | Descriptors.O_NONBLOCK, 0);
    if (descriptor < 0) {
      return "";
    }
    try {
      Optional<FileStatus> status = FileStatus.of(descriptor);
      return isOwn(status) && (status.orElseThrow().mode() & WRITABLE_BY_OTHERS) == 0
          ? read("/proc/self/fd/" + descriptor)
          : "";
    } finally {
      Descriptors.close(descriptor);
    }
  }

  private static boolean isOwn(Optional<FileStatus> file) {
    Optional<FileStatus> self = FileStatus.of("/proc/self");
    return file.isPresent() && self.isPresent() && file.get().owner() == self.get().owner();
  }

  /** Makes a new file, so that no link is followed and two writers never share a file. */
  private static void replace(File file, String text) {
    var options = Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    var mode = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------"));
    try {
      Files.createDirectories(file.toPath().getParent());
      Files.deleteIfExists(file.toPath());
      try (OutputStream out =
          Channels.newOutputStream(Files.newByteChannel(file.toPath(), options, mode))) {
        out.write(RawText.encode(text));
      }
    } catch (IOException | InvalidPathException readOnlyHome) {
      // The next Convene discovers the topology again.
    }
  }
}
