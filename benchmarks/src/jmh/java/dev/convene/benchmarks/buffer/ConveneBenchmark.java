package dev.convene.benchmarks.buffer;

import dev.convene.buffer.Buffer;
import dev.convene.buffer.Format;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Packs into a new buffer, and unpacks a loaded one, with the default settings. */
@SuppressWarnings("NullAway.Init") // JMH fills the fields.
public class ConveneBenchmark extends BenchmarkSettings {
  @Param({"INT32", "INT64", "VALUE"})
  public String type;

  private Workload workload;
  private byte[] packed;

  @State(Scope.Thread)
  public static class Received {
    private Buffer buffer;

    @Setup(Level.Invocation)
    public void load(ConveneBenchmark convene) {
      buffer = new Buffer(Format.NON_DESCRIBED).load(convene.packed);
    }
  }

  @Setup
  public void prepare() {
    workload = Workload.of(type);
    packed = pack().unload();
  }

  @Benchmark
  public Buffer pack() {
    return workload.pack().apply(new Buffer(Format.NON_DESCRIBED));
  }

  @Benchmark
  public Object unpack(Received received) {
    return workload.unpack().apply(received.buffer);
  }
}
