package dev.convene.benchmarks.buffer;

import dev.convene.buffer.Buffer;
import dev.convene.buffer.Format;
import dev.convene.buffer.Types;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;

/** Fills a buffer with items of 1 KiB and empties it, at sizes on both sides of the threshold. */
public class GrowthBenchmark extends BenchmarkSettings {
  @Param({"32", "1024", "16384", "262144"})
  public int kibibytes;

  /** With its count, an item is 1 KiB. */
  private final int[] values = new int[255];

  @Benchmark
  public Buffer fillAndEmpty() {
    Buffer buffer = new Buffer(Format.NON_DESCRIBED);
    for (int i = 0; i < kibibytes; i++) {
      buffer.packArray(Types.INT32, values);
    }
    while (buffer.hasRemaining()) {
      buffer.unpackInto(Types.INT32, values, 0);
    }
    return buffer;
  }
}
