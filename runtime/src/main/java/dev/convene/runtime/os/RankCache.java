package dev.convene.runtime.os;

import dev.convene.runtime.os.hardware.HardwareFinder;
import java.util.List;
import java.util.Optional;

/**
 * Chooses the AOT cache of a JVM rank. {@code scripts/training-rank} makes the caches.
 *
 * <p>A JVM that refuses its cache does not fall back on the JDK's default CDS archive, and starts
 * more slowly than with no cache. It refuses for many reasons: an agent, another collector, other
 * modules, another size of pointers. So a rank gets a cache only if all its options are known to
 * suit it.
 */
final class RankCache {
  /**
   * The caches hold the libraries' paths under this descriptor of the installation's lib directory,
   * so a rank must inherit it. The entry point opens it, unless the caller uses the number.
   */
  static final int LIB_DESCRIPTOR = 40;

  private static final String LIB = "/proc/self/fd/" + LIB_DESCRIPTOR + "/";

  /** The starts of the options that suit a cache. */
  private static final List<String> SUITABLE =
      List.of(
          "-D",
          "-ea",
          "-da",
          "-enableassertions",
          "-disableassertions",
          "-verbose",
          "-Xlog:",
          "-Xmn",
          "-Xms",
          "-Xmx",
          "-Xss",
          "-XX:+UseG1GC",
          "-XX:+UseParallelGC",
          "-XX:+UseSerialGC",
          "-XX:ActiveProcessorCount=",
          "-XX:MaxDirectMemorySize=",
          "-XX:ParallelGCThreads=",
          "-XX:TieredStopAtLevel=");

  /**
   * In seconds. {@code scripts/assemble} gives the jars this time, which the caches then require.
   */
  private static final long JAR_TIME = 1_700_000_000;

  // A JVM compresses its pointers up to a heap of about 30 GB, or of 32 GB if -Xmx gives the size.
  private static final long COMPRESSED_SHARE = 29L << 30;
  private static final long COMPRESSED_SIZE = 31L << 30;
  private static final long UNCOMPRESSED_FROM = 32L << 30;

  private RankCache() {}

  /**
   * The options that give a rank of Convene's own JVM its cache; none if no cache suits it.
   *
   * @param options the user's, in the order in which the JVM reads them
   * @param heapShare the part of the host's memory that its heap may take, unless they give a size
   */
  static List<String> options(boolean compiles, List<String> options, double heapShare) {
    String build = System.getProperty("convene.build");
    if (build == null || !System.getProperty("java.class.path", "").startsWith(LIB)) {
      return List.of();
    }
    long memory = HardwareFinder.memoryOfJvm((long) (COMPRESSED_SHARE / heapShare));
    Optional<String> kind = kind(compiles, options, (long) (memory * heapShare));
    String path = LIB + build + "-" + kind.orElse("") + ".aot";
    if (kind.isEmpty() || FileStatus.of(path).isEmpty() || !hasJarTime()) {
      return List.of();
    }
    return List.of(
        "-XX:AOTCache=" + path,
        // The JVM would say on stdout that it refuses the cache.
        "-Xlog:aot*=off,cds*=off",
        // At the address that it was made for, the cache's pointers need no change.
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:ArchiveRelocationMode=0",
        // The cache has no profiles, and this spares the thread that would replay them.
        "-XX:-AOTReplayTraining");
  }

  /** The cache that suits these options, by the end of its name. */
  static Optional<String> kind(boolean compiles, List<String> options, long defaultHeap) {
    long maxHeap = defaultHeap;
    long firstHeap = 0;
    long compressed = COMPRESSED_SHARE;
    for (String option : options) {
      if (!isSuitable(option)) {
        return Optional.empty();
      } else if (option.startsWith("-Xmx")) {
        maxHeap = size(option);
        compressed = COMPRESSED_SIZE;
      } else if (option.startsWith("-Xms")) {
        firstHeap = size(option);
      }
    }
    long heap = Math.max(maxHeap, firstHeap);
    if (heap <= compressed) {
      return Optional.of(compiles ? "source" : "rank");
    }
    return heap >= UNCOMPRESSED_FROM ? Optional.of("large") : Optional.empty();
  }

  /** A copy of the installation may have lost its files' times. */
  private static boolean hasJarTime() {
    Optional<FileStatus> jar = FileStatus.of(LIB + "convene-comm.jar");
    return jar.isPresent() && jar.get().modified() / 1_000_000_000 == JAR_TIME;
  }

  private static boolean isSuitable(String option) {
    if (option.startsWith("-Djava.system.class.loader")) {
      return false;
    }
    for (String start : SUITABLE) {
      if (option.startsWith(start)) {
        return true;
      }
    }
    return false;
  }

  /** A size that cannot be read here counts as one between the limits, which no cache suits. */
  private static long size(String option) {
    String text = option.substring("-Xmx".length());
    int unit =
        text.isEmpty() ? -1 : "kmgt".indexOf(Character.toLowerCase(text.charAt(text.length() - 1)));
    try {
      return Long.parseLong(text, 0, text.length() - (unit < 0 ? 0 : 1), 10) << (10 * (unit + 1));
    } catch (NumberFormatException e) {
      return COMPRESSED_SIZE + 1;
    }
  }
}
