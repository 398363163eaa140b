package dev.convene.buffer;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A sample of one host: a value of {@link Types#NODE_STAT}. Memory is in megabytes.
 *
 * @param load1 the load average over one minute
 * @param load5 over five minutes
 * @param load15 over fifteen minutes
 * @param totalMemory all usable memory
 * @param freeMemory memory that is not in use
 * @param buffers memory that holds disk blocks
 * @param cached memory that holds files
 * @param swapCached memory that is also in swap
 * @param swapTotal all swap space
 * @param swapFree swap space that is not in use
 * @param mapped memory that holds mapped files
 * @param sampleTime when the sample was taken
 * @param disks the counters of each disk
 * @param interfaces the counters of each network interface
 */
public record NodeStats(
    float load1,
    float load5,
    float load15,
    float totalMemory,
    float freeMemory,
    float buffers,
    float cached,
    float swapCached,
    float swapTotal,
    float swapFree,
    float mapped,
    Timeval sampleTime,
    List<Disk> disks,
    List<Interface> interfaces) {
  /** Copies the lists. */
  public NodeStats {
    requireNonNull(sampleTime, "sampleTime");
    disks = List.copyOf(disks);
    interfaces = List.copyOf(interfaces);
  }

  /**
   * The counters of a disk, all unsigned, as in {@code /proc/diskstats}.
   *
   * @param name the name of the device
   * @param reads reads that were completed
   * @param readsMerged reads that were merged with others
   * @param sectorsRead sectors that were read
   * @param millisReading time spent reading
   * @param writes writes that were completed
   * @param writesMerged writes that were merged with others
   * @param sectorsWritten sectors that were written
   * @param millisWriting time spent writing
   * @param inProgress reads and writes that are under way
   * @param millisBusy time with any under way
   * @param weightedMillisBusy that time, weighted by how many were
   */
  public record Disk(
      @Nullable String name,
      long reads,
      long readsMerged,
      long sectorsRead,
      long millisReading,
      long writes,
      long writesMerged,
      long sectorsWritten,
      long millisWriting,
      long inProgress,
      long millisBusy,
      long weightedMillisBusy) {
    /** {@return the eleven counters, in the order of the constructor} */
    public List<Long> counters() {
      return List.of(
          reads,
          readsMerged,
          sectorsRead,
          millisReading,
          writes,
          writesMerged,
          sectorsWritten,
          millisWriting,
          inProgress,
          millisBusy,
          weightedMillisBusy);
    }

    /** {@return the name and the counters} */
    @Override
    public String toString() {
      return print(name, counters());
    }
  }

  /**
   * The counters of a network interface, all unsigned.
   *
   * @param name the name of the interface
   * @param bytesReceived bytes that came in
   * @param packetsReceived packets that came in
   * @param receiveErrors errors in receiving
   * @param bytesSent bytes that went out
   * @param packetsSent packets that went out
   * @param sendErrors errors in sending
   */
  public record Interface(
      @Nullable String name,
      long bytesReceived,
      long packetsReceived,
      long receiveErrors,
      long bytesSent,
      long packetsSent,
      long sendErrors) {
    /** {@return the six counters, in the order of the constructor} */
    public List<Long> counters() {
      return List.of(
          bytesReceived, packetsReceived, receiveErrors, bytesSent, packetsSent, sendErrors);
    }

    /** {@return the name and the counters} */
    @Override
    public String toString() {
      return print(name, counters());
    }
  }

  private static String print(@Nullable String name, List<Long> counters) {
    return counters.stream()
        .map(Long::toUnsignedString)
        .collect(Collectors.joining(" ", name + "(", ")"));
  }
}
