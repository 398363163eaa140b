package dev.convene.buffer;

import static dev.convene.buffer.Types.FLOAT;
import static dev.convene.buffer.Types.INT32;
import static dev.convene.buffer.Types.STRING;
import static dev.convene.buffer.Types.TIMEVAL;
import static dev.convene.buffer.Types.UINT64;

import dev.convene.buffer.NodeStats.Disk;
import dev.convene.buffer.NodeStats.Interface;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The codec of NODE_STAT: eleven untagged floats, a time, and the lists of disks and interfaces.
 */
final class NodeStatsCodec implements BuiltInCodecs.Immutable<NodeStats> {
  @Override
  public void write(FieldWriter out, NodeStats stats) {
    float[] gauges = {
      stats.load1(), stats.load5(), stats.load15(), stats.totalMemory(), stats.freeMemory(),
      stats.buffers(), stats.cached(), stats.swapCached(), stats.swapTotal(), stats.swapFree(),
      stats.mapped()
    };
    FLOAT.writeArray(out, gauges, 0, gauges.length);
    out.write(TIMEVAL, stats.sampleTime()).write(INT32, stats.disks().size());
    stats.disks().forEach(disk -> writeEntry(out, disk.name(), disk.counters()));
    out.write(INT32, stats.interfaces().size());
    stats.interfaces().forEach(net -> writeEntry(out, net.name(), net.counters()));
  }

  @Override
  public NodeStats read(FieldReader in) {
    float[] f = FLOAT.readArray(in, 11, null, 0);
    return new NodeStats(
        f[0],
        f[1],
        f[2],
        f[3],
        f[4],
        f[5],
        f[6],
        f[7],
        f[8],
        f[9],
        f[10],
        in.read(TIMEVAL),
        entries(in, NodeStatsCodec::disk),
        entries(in, NodeStatsCodec::networkInterface));
  }

  private static void writeEntry(FieldWriter out, @Nullable String name, List<Long> counters) {
    out.write(STRING, name);
    counters.forEach(counter -> out.write(UINT64, counter));
  }

  private static <E> List<E> entries(FieldReader in, Function<FieldReader, E> entry) {
    List<E> entries = new ArrayList<>();
    for (int left = in.count(); left > 0; left--) {
      entries.add(entry.apply(in));
    }
    return entries;
  }

  private static Disk disk(FieldReader in) {
    String name = in.read(STRING);
    long[] c = counters(in, 11);
    return new Disk(name, c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8], c[9], c[10]);
  }

  private static Interface networkInterface(FieldReader in) {
    String name = in.read(STRING);
    long[] c = counters(in, 6);
    return new Interface(name, c[0], c[1], c[2], c[3], c[4], c[5]);
  }

  private static long[] counters(FieldReader in, int count) {
    long[] counters = new long[count];
    for (int i = 0; i < count; i++) {
      counters[i] = in.read(UINT64);
    }
    return counters;
  }
}
