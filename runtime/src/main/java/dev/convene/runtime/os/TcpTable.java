package dev.convene.runtime.os;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Reads this host's table of TCP connections. Any thread may use it; a call takes milliseconds. */
public final class TcpTable {
  // Columns of /proc/net/tcp.
  private static final int LOCAL = 1;
  private static final int REMOTE = 2;
  private static final int RETRANSMISSIONS = 6;
  private static final int UNANSWERED_PROBES = 8;

  /** Fewer retransmissions and unanswered probes than this may be ordinary packet loss. */
  private static final int TOO_MANY_MISSES = 3;

  private TcpTable() {}

  /**
   * Whether the other host acknowledges what is sent between these ports, as its kernel does even
   * for a process that is stopped.
   */
  public static boolean isAcknowledged(int localPort, int remotePort) {
    String local = ":%04X".formatted(localPort);
    String remote = ":%04X".formatted(remotePort);
    for (String table : List.of("/proc/net/tcp6", "/proc/net/tcp")) {
      try (Stream<String> lines = Files.lines(Path.of(table))) {
        if (lines
            .map(line -> line.strip().split(" +", -1))
            .filter(row -> row[LOCAL].endsWith(local) && row[REMOTE].endsWith(remote))
            .anyMatch(row -> misses(row) < TOO_MANY_MISSES)) {
          return true;
        }
      } catch (IOException | UncheckedIOException expected) {
        // A host without IPv6 has only the other table.
      }
    }
    return false;
  }

  private static long misses(String[] row) {
    return Long.parseLong(row[RETRANSMISSIONS], 16) + Long.parseLong(row[UNANSWERED_PROBES]);
  }
}
