package dev.convene.runtime.os;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reads this host's table of TCP connections. Any thread may use it; a call takes milliseconds. */
public final class TcpTable {
  // Columns of /proc/net/tcp.
  private static final int LOCAL = 1;
  private static final int REMOTE = 2;
  private static final int STATE = 3;
  private static final int RETRANSMISSIONS = 6;
  private static final int USER = 7;
  private static final int UNANSWERED_PROBES = 8;
  private static final int INODE = 9;

  /** Fewer retransmissions and unanswered probes than this may be ordinary packet loss. */
  private static final int TOO_MANY_MISSES = 3;

  /** The table is not read atomically, so a row can be missed while others come and go. */
  private static final int READINGS = 3;

  /** One socket. */
  record Entry(int state, long user, long inode) {}

  private TcpTable() {}

  /**
   * Whether the other host acknowledges what is sent between these ports, as its kernel does even
   * for a process that is stopped.
   */
  public static boolean isAcknowledged(int localPort, int remotePort) {
    return rows(":%04X".formatted(localPort), ":%04X".formatted(remotePort)).stream()
        .anyMatch(row -> misses(row) < TOO_MANY_MISSES);
  }

  /** Whether a socket listens on this port, at any address. Only such a socket has no peer. */
  static boolean isListening(int port) {
    return !rows(":%04X".formatted(port), ":0000").isEmpty();
  }

  /** The socket with these IPv4 ends, as {@link Libc#endpoint} gives them. */
  static Optional<Entry> find(long local, long remote) {
    for (int reading = 0; reading < READINGS; reading++) {
      for (String[] row : rows(column(local), column(remote))) {
        // A JVM's socket is in the IPv6 table, with its address mapped. Other IPv6 addresses may
        // end alike.
        if (row[LOCAL].equals(column(local))
            || row[LOCAL].equals("0000000000000000FFFF0000" + column(local))) {
          return Optional.of(
              new Entry(
                  Integer.parseInt(row[STATE], 16),
                  Long.parseLong(row[USER]),
                  Long.parseLong(row[INODE])));
        }
      }
    }
    return Optional.empty();
  }

  /** The table prints an address as a little-endian number. */
  private static String column(long endpoint) {
    return "%08X:%04X"
        .formatted(
            Integer.reverseBytes((int) (endpoint >> Short.SIZE)), SocketOwners.port(endpoint));
  }

  /** The rows whose two addresses end with these texts. */
  private static List<String[]> rows(String local, String remote) {
    List<String[]> found = new ArrayList<>();
    for (String table : List.of("/proc/net/tcp6", "/proc/net/tcp")) {
      try (Stream<String> lines = Files.lines(Path.of(table))) {
        lines
            .filter(line -> line.contains(local))
            .map(line -> line.strip().split(" +", -1))
            .filter(row -> row[LOCAL].endsWith(local) && row[REMOTE].endsWith(remote))
            .forEach(found::add);
      } catch (IOException | UncheckedIOException expected) {
        // A host without IPv6 has only the other table.
      }
    }
    return found;
  }

  private static long misses(String[] row) {
    return Long.parseLong(row[RETRANSMISSIONS], 16) + Long.parseLong(row[UNANSWERED_PROBES]);
  }
}
