package dev.convene.benchmarks.buffer;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.convene.buffer.Buffer;
import dev.convene.buffer.Format;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.nio.file.Path;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Level;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** What {@link ConveneBenchmark} does, by libopen-pal through {@code peer.c}. */
@SuppressWarnings({"NullAway.Init", "restricted"}) // JMH fills the fields.
public class OpenPalBenchmark extends BenchmarkSettings {
  private static final SymbolLookup PEER =
      SymbolLookup.libraryLookup(Path.of(System.getProperty("peer", "")), Arena.global());
  private static final MethodHandle PACK = function("peer_pack", FunctionDescriptor.ofVoid());
  private static final MethodHandle RECEIVE = function("peer_receive", FunctionDescriptor.ofVoid());
  private static final MethodHandle UNPACK = function("peer_unpack", FunctionDescriptor.ofVoid());

  @Param({"INT32", "INT64", "VALUE"})
  public String type;

  @State(Scope.Thread)
  public static class Received {
    @Setup(Level.Invocation)
    public void load() throws Throwable {
      RECEIVE.invokeExact();
    }
  }

  @Setup
  public void prepare() throws Throwable {
    Workload workload = Workload.of(type);
    MemorySegment exact = packed(workload, Format.NON_DESCRIBED);
    function("peer_adopt", FunctionDescriptor.ofVoid(ADDRESS, JAVA_INT, JAVA_INT, JAVA_INT))
        .invokeExact(exact, (int) exact.byteSize(), workload.type().id(), workload.count());

    MemorySegment expected = packed(workload, Format.NON_DESCRIBED.withSixPlaceFloats());
    var packsAs = function("peer_packs_as", FunctionDescriptor.of(JAVA_INT, ADDRESS, JAVA_INT));
    if ((int) packsAs.invokeExact(expected, (int) expected.byteSize()) == 0) {
      throw new IllegalStateException("the two libraries pack different bytes for " + type);
    }
  }

  @Benchmark
  public void pack() throws Throwable {
    PACK.invokeExact();
  }

  @Benchmark
  public void unpack(Received received) throws Throwable {
    UNPACK.invokeExact();
  }

  private static MemorySegment packed(Workload workload, Format format) {
    byte[] bytes = workload.pack().apply(new Buffer(format)).unload();
    return Arena.global().allocateFrom(JAVA_BYTE, bytes);
  }

  private static MethodHandle function(String name, FunctionDescriptor shape) {
    return Linker.nativeLinker().downcallHandle(PEER.findOrThrow(name), shape);
  }
}
