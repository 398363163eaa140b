package dev.convene.runtime.core.head;

import static dev.convene.pmix.standard.Standard.PMIX_CMD_LINE;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_ID;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_IO_IN_PROGRESS;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_IO_MILLISEC;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_IO_WEIGHTED;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_READ_COMPLETED;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_READ_MERGED;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_READ_MILLISEC;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_READ_SECTORS;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_RESOURCE_USAGE;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_SAMPLE_TIME;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_WRITE_COMPLETED;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_WRITE_MERGED;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_WRITE_MILLISEC;
import static dev.convene.pmix.standard.Standard.PMIX_DISK_WRITE_SECTORS;
import static dev.convene.pmix.standard.Standard.PMIX_HOSTNAME;
import static dev.convene.pmix.standard.Standard.PMIX_NETWORK_ID;
import static dev.convene.pmix.standard.Standard.PMIX_NETWORK_RESOURCE_USAGE;
import static dev.convene.pmix.standard.Standard.PMIX_NET_RECVD_BYTES;
import static dev.convene.pmix.standard.Standard.PMIX_NET_RECVD_ERRS;
import static dev.convene.pmix.standard.Standard.PMIX_NET_RECVD_PCKTS;
import static dev.convene.pmix.standard.Standard.PMIX_NET_SAMPLE_TIME;
import static dev.convene.pmix.standard.Standard.PMIX_NET_SENT_BYTES;
import static dev.convene.pmix.standard.Standard.PMIX_NET_SENT_ERRS;
import static dev.convene.pmix.standard.Standard.PMIX_NET_SENT_PCKTS;
import static dev.convene.pmix.standard.Standard.PMIX_NODEID;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_LOAD_AVG;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_LOAD_AVG15;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_LOAD_AVG5;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_MEM_BUFFERS;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_MEM_CACHED;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_MEM_FREE;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_MEM_MAPPED;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_MEM_SWAP_CACHED;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_MEM_SWAP_FREE;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_MEM_TOTAL;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_RESOURCE_USAGE;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_SAMPLE_TIME;
import static dev.convene.pmix.standard.Standard.PMIX_NODE_SWAP_TOTAL;
import static dev.convene.pmix.standard.Standard.PMIX_PROCID;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_CPU;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_NUM_THREADS;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_OS_STATE;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_PEAK_VSIZE;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_PID;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_PRIORITY;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_PSS;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_RESOURCE_USAGE;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_RSS;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_SAMPLE_TIME;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_TIME;
import static dev.convene.pmix.standard.Standard.PMIX_PROC_VSIZE;

import dev.convene.buffer.NodeStats;
import dev.convene.buffer.ProcessStats;
import dev.convene.buffer.Timeval;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.HeadRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Turns one host's samples into the entries of a resource monitor, with OpenPMIx 6's keys and
 * types.
 */
final class ResourceEntries {
  // Each list has the order of the values in the method of its subject. The sample's time is last.
  private static final List<String> RANK =
      List.of(
          PMIX_CMD_LINE,
          PMIX_PROC_OS_STATE,
          PMIX_PROC_TIME,
          PMIX_PROC_PRIORITY,
          PMIX_PROC_NUM_THREADS,
          PMIX_PROC_CPU,
          PMIX_PROC_PEAK_VSIZE,
          PMIX_PROC_VSIZE,
          PMIX_PROC_RSS,
          PMIX_PROC_PSS,
          PMIX_PROC_SAMPLE_TIME);
  private static final List<String> HOST =
      List.of(
          PMIX_NODE_LOAD_AVG,
          PMIX_NODE_LOAD_AVG5,
          PMIX_NODE_LOAD_AVG15,
          PMIX_NODE_MEM_TOTAL,
          PMIX_NODE_MEM_FREE,
          PMIX_NODE_MEM_BUFFERS,
          PMIX_NODE_MEM_CACHED,
          PMIX_NODE_MEM_SWAP_CACHED,
          PMIX_NODE_SWAP_TOTAL,
          PMIX_NODE_MEM_SWAP_FREE,
          PMIX_NODE_MEM_MAPPED,
          PMIX_NODE_SAMPLE_TIME);
  private static final List<String> DISK =
      List.of(
          PMIX_DISK_READ_COMPLETED,
          PMIX_DISK_READ_MERGED,
          PMIX_DISK_READ_SECTORS,
          PMIX_DISK_READ_MILLISEC,
          PMIX_DISK_WRITE_COMPLETED,
          PMIX_DISK_WRITE_MERGED,
          PMIX_DISK_WRITE_SECTORS,
          PMIX_DISK_WRITE_MILLISEC,
          PMIX_DISK_IO_IN_PROGRESS,
          PMIX_DISK_IO_MILLISEC,
          PMIX_DISK_IO_WEIGHTED,
          PMIX_DISK_SAMPLE_TIME);
  private static final List<String> NETWORK =
      List.of(
          PMIX_NET_RECVD_BYTES,
          PMIX_NET_RECVD_PCKTS,
          PMIX_NET_RECVD_ERRS,
          PMIX_NET_SENT_BYTES,
          PMIX_NET_SENT_PCKTS,
          PMIX_NET_SENT_ERRS,
          PMIX_NET_SAMPLE_TIME);

  private final List<String> wanted;
  private final String host;
  private final int node;

  /** With no {@code wanted} keys, an entry has all. */
  ResourceEntries(List<String> wanted, String host, int node) {
    this.wanted = wanted;
    this.host = host;
    this.node = node;
  }

  static List<String> fieldsOf(HeadRequest.Sample.Subject subject) {
    return switch (subject) {
      case RANKS -> RANK;
      case HOSTS -> HOST;
      case DISKS -> DISK;
      case INTERFACES -> NETWORK;
    };
  }

  Info rank(Proc proc, ProcessStats stats) {
    List<Value> cpuTime =
        List.of(Value.of(stats.time().seconds()), Value.of(stats.time().microseconds()));
    return entry(
        PMIX_PROC_RESOURCE_USAGE,
        List.of(
            new Info(PMIX_PROCID, proc),
            new Info(PMIX_PROC_PID, new Value.Int(DataType.PID, stats.pid()))),
        RANK,
        List.of(
            Value.of(stats.command()),
            Value.of(String.valueOf(stats.state())),
            new Value.Struct(DataType.TIMEVAL, cpuTime),
            Value.of(stats.priority()),
            new Value.Int(DataType.UINT16, stats.threads()),
            new Value.Int(DataType.UINT16, stats.processor()),
            real(stats.peakVirtualSize()),
            real(stats.virtualSize()),
            real(stats.residentSetSize()),
            real(stats.proportionalSetSize())),
        stats.sampleTime());
  }

  Info host(NodeStats stats) {
    List<Value> values =
        Stream.of(
                stats.load1(),
                stats.load5(),
                stats.load15(),
                stats.totalMemory(),
                stats.freeMemory(),
                stats.buffers(),
                stats.cached(),
                stats.swapCached(),
                stats.swapTotal(),
                stats.swapFree(),
                stats.mapped())
            .map(ResourceEntries::real)
            .toList();
    return entry(PMIX_NODE_RESOURCE_USAGE, List.of(), HOST, values, stats.sampleTime());
  }

  Info disk(NodeStats.Disk disk, Timeval time) {
    Info name = new Info(PMIX_DISK_ID, Value.of(String.valueOf(disk.name())));
    return entry(PMIX_DISK_RESOURCE_USAGE, List.of(name), DISK, counts(disk.counters()), time);
  }

  Info network(NodeStats.Interface network, Timeval time) {
    Info name = new Info(PMIX_NETWORK_ID, Value.of(String.valueOf(network.name())));
    return entry(
        PMIX_NETWORK_RESOURCE_USAGE, List.of(name), NETWORK, counts(network.counters()), time);
  }

  private Info entry(
      String key, List<Info> identity, List<String> fields, List<Value> values, Timeval time) {
    List<Value> parts = new ArrayList<>(identity);
    parts.add(new Info(PMIX_HOSTNAME, Value.of(host)));
    parts.add(new Info(PMIX_NODEID, new Value.Int(DataType.UINT32, node)));
    for (int i = 0; i < values.size(); i++) {
      if (wanted.isEmpty() || wanted.contains(fields.get(i))) {
        parts.add(new Info(fields.get(i), values.get(i)));
      }
    }
    parts.add(new Info(fields.getLast(), new Value.Int(DataType.TIME, time.seconds())));
    return new Info(key, new Value.Array(DataType.INFO, parts));
  }

  private static Value real(float number) {
    return new Value.Real(DataType.FLOAT, number);
  }

  private static List<Value> counts(List<Long> counters) {
    return counters.stream().<Value>map(count -> new Value.Int(DataType.UINT64, count)).toList();
  }
}
