package dev.convene.comm.link;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.convene.comm.memory.Area;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HexFormat;
import java.util.Optional;
import java.util.Set;

/**
 * The file in {@code /dev/shm} that holds one pair of rings. It is unlinked when it is opened, so
 * it cannot be left behind. The peer opens it through {@code /proc/PID/fd}, which only the same
 * user may do.
 */
record SharedMemoryFile(FileChannel channel, Location location) implements AutoCloseable {
  private static final Path FOLDER = Path.of("/dev/shm");
  private static final int SMALLEST_BULK = 32 << 10;
  private static final long HOST_BUDGET = 1L << 30;

  /**
   * The bytes that the rings of a host's ranks share, as they share the last-level cache. A ring
   * should be larger than a core's private cache: lines that the other core has evicted are the
   * fastest to load.
   */
  private static final int CACHE_BUDGET = 8 << 20;

  private static final int PREFERRED_BULK = 512 << 10;

  /**
   * What the peer needs to map the file. The random name tells the file from an unrelated one at
   * the same path, as in another PID namespace.
   */
  record Location(String path, String name, int bulk) {
    static final Location NONE = new Location("", "", 0);

    /** Maps the file. Empty if it cannot be opened, as from another container. */
    Optional<Area> map() {
      if (bulk == 0 || !isOpenAt(Path.of(path), name)) {
        return Optional.empty();
      }
      try (FileChannel file = FileChannel.open(Path.of(path), READ, WRITE)) {
        return Optional.of(SharedMemoryFile.map(file, bulk));
      } catch (IOException unreachable) {
        return Optional.empty();
      }
    }
  }

  /** Creates the file. Empty if {@code /dev/shm} has no room; the pair then uses TCP. */
  static Optional<SharedMemoryFile> create(int ranksOnHost) {
    String name = "convene-" + HexFormat.of().formatHex(Handshake.random(12));
    FileChannel file = null;
    try {
      int bulk = bulk(FOLDER.toFile().getTotalSpace(), ranksOnHost);
      file =
          FileChannel.open(
              FOLDER.resolve(name),
              Set.of(CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE),
              PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
      // Allocate the pages now. A full file system would otherwise cause a SIGBUS later.
      ByteBuffer zeros = ByteBuffer.allocate(4 * SMALLEST_BULK);
      for (long left = 2L * Ring.footprint(bulk); left > 0; ) {
        left -= file.write(zeros.clear().limit((int) Math.min(left, zeros.capacity())));
      }
      return Optional.of(new SharedMemoryFile(file, new Location(pathInProc(name), name, bulk)));
    } catch (IOException noRoom) {
      if (file != null) {
        ConnectionManager.closeQuietly(file);
      }
      return Optional.empty();
    }
  }

  /**
   * The size of a ring's bulk area, such that the rings of all pairs on a host take at most about
   * half of the file system.
   */
  static int bulk(long space, int ranks) {
    long rings = Math.max(2, (long) ranks * (ranks - 1));
    long each = Math.min(space / 2, HOST_BUDGET) / rings;
    long wanted = Math.max(PREFERRED_BULK, CACHE_BUDGET / Math.max(2, ranks));
    return (int) Long.highestOneBit(Math.clamp(each, SMALLEST_BULK, wanted));
  }

  Area map() throws IOException {
    return map(channel, location.bulk());
  }

  @Override
  public void close() {
    ConnectionManager.closeQuietly(channel);
  }

  /** The JDK makes a {@code MappedByteBuffer} by reflection, which is slow in a young JVM. */
  private static Area map(FileChannel file, int bulk) throws IOException {
    long bytes = 2L * Ring.footprint(bulk);
    return new Area(
        file.map(FileChannel.MapMode.READ_WRITE, 0, bytes, Arena.ofAuto()).asByteBuffer());
  }

  private static String pathInProc(String name) throws IOException {
    try (DirectoryStream<Path> descriptors =
        Files.newDirectoryStream(Path.of("/proc/self/fd").toRealPath())) {
      for (Path descriptor : descriptors) {
        if (isOpenAt(descriptor, name)) {
          return descriptor.toString();
        }
      }
    }
    throw new IOException("/proc does not show " + name);
  }

  private static boolean isOpenAt(Path descriptor, String name) {
    try {
      return Files.readSymbolicLink(descriptor).toString().endsWith("/" + name + " (deleted)");
    } catch (IOException closedOrNotOurs) {
      return false;
    }
  }
}
