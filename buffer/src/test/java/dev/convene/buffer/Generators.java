package dev.convene.buffer;

import static net.jqwik.api.Arbitraries.bytes;
import static net.jqwik.api.Arbitraries.doubles;
import static net.jqwik.api.Arbitraries.integers;
import static net.jqwik.api.Arbitraries.just;
import static net.jqwik.api.Arbitraries.longs;
import static net.jqwik.api.Arbitraries.oneOf;
import static net.jqwik.api.Arbitraries.shorts;
import static net.jqwik.api.Arbitraries.strings;
import static net.jqwik.api.Combinators.combine;

import dev.convene.buffer.bytes.RawText;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Provide;

/** The generators of the property tests: any value of any built-in type, in any format. */
abstract class Generators {
  /** Tiny chunks make values of every width straddle two. */
  @Provide
  Arbitrary<Format> formats() {
    return combine(
            Arbitraries.of(Format.DESCRIBED, Format.NON_DESCRIBED),
            Arbitraries.of(1, 2, 3, 7),
            Arbitraries.of(7, 8, 13, 4096))
        .as(Format::withGrowth)
        .withoutEdgeCases();
  }

  @Provide
  Arbitrary<PackedItem<?>> item() {
    return oneOf(Registry.BUILT_IN.types().stream().map(Generators::itemOf).toList());
  }

  @Provide
  Arbitrary<List<PackedItem<?>>> items() {
    return item().list().ofMinSize(1).ofMaxSize(5).withoutEdgeCases();
  }

  static Buffer packed(Format format, List<PackedItem<?>> items) {
    Buffer buffer = new Buffer(format);
    items.forEach(item -> item.packInto(buffer));
    return buffer;
  }

  private static <T> Arbitrary<PackedItem<?>> itemOf(Type<T> type) {
    return values(type).list().ofMaxSize(3).map(values -> new PackedItem<>(type, values));
  }

  @SuppressWarnings("unchecked") // A wrong class fails the test when it is packed.
  private static <T> Arbitrary<T> values(Type<T> type) {
    return (Arbitrary<T>) values(type.name());
  }

  private static Arbitrary<?> values(String typeName) {
    return switch (typeName) {
      case "NULL", "PTR" -> just(null);
      case "BOOL" -> Arbitraries.of(true, false);
      case "STRING" -> texts();
      case "BYTE", "INT8", "UINT8", "DATA_TYPE", "PERSIST", "SCOPE", "DATA_RANGE", "PROC_STATE" ->
          bytes();
      case "INT16", "UINT16" -> shorts();
      case "INT", "UINT", "INT32", "UINT32", "PID", "JOBID", "VPID", "STATUS", "INFO_DIRECTIVES" ->
          integers();
      case "INT64", "UINT64", "SIZE", "TIME" -> longs();
      case "FLOAT" -> floats();
      case "DOUBLE" -> oneOf(doubles(), longs().map(Double::longBitsToDouble));
      case "TIMEVAL" -> times();
      case "BYTE_OBJECT" -> blobs();
      case "BUFFER" -> blobs().map(blob -> new Buffer(Format.DESCRIBED).load(blob));
      case "NAME" -> combine(integers(), integers()).as(ProcessName::new);
      case "ENVAR" -> combine(texts(), texts(), letters()).as(EnvironmentVariable::new);
      case "VALUE" ->
          oneOf(
              IntStream.range(0, 256)
                  .<Type<?>>mapToObj(PayloadTypes::find)
                  .filter(Objects::nonNull)
                  .map(Generators::keyed)
                  .toList());
      case "PSTAT" -> processes();
      case "NODE_STAT" -> nodes();
      default -> throw new AssertionError(typeName);
    };
  }

  private static <T> Arbitrary<KeyedValue<?>> keyed(Type<T> type) {
    return combine(texts(), values(type)).as((key, data) -> new KeyedValue<>(key, type, data));
  }

  private static Arbitrary<byte[]> blobs() {
    return bytes().array(byte[].class).ofMaxSize(20);
  }

  private static Arbitrary<String> texts() {
    Arbitrary<String> anyBytes = blobs().map(blob -> RawText.decode(blob).replace('\0', ' '));
    return oneOf(strings().alpha().ofMaxLength(12), Arbitraries.of("hé€😀", "\ufffd"), anyBytes)
        .injectNull(0.1);
  }

  private static Arbitrary<Character> letters() {
    return bytes().map(value -> (char) Byte.toUnsignedInt(value));
  }

  private static Arbitrary<Float> floats() {
    return oneOf(doubles().map(Double::floatValue), integers().map(Float::intBitsToFloat));
  }

  private static Arbitrary<Timeval> times() {
    return combine(longs(), longs()).as(Timeval::new);
  }

  private static Arbitrary<ProcessStats> processes() {
    return combine(
            strings().alpha().ofMaxLength(31).list().ofSize(2),
            integers().array(int[].class).ofSize(3),
            letters(),
            times().list().ofSize(2),
            shorts().array(short[].class).ofSize(2),
            floats().array(float[].class).ofSize(4))
        .as(
            (name, i, state, time, s, f) ->
                new ProcessStats(
                    name.get(0),
                    i[0],
                    i[1],
                    name.get(1),
                    state,
                    time.get(0),
                    i[2],
                    s[0],
                    f[0],
                    f[1],
                    f[2],
                    f[3],
                    s[1],
                    time.get(1)));
  }

  private static Arbitrary<NodeStats> nodes() {
    Arbitrary<long[]> counters = longs().array(long[].class).ofSize(11);
    return combine(
            floats().array(float[].class).ofSize(11),
            times(),
            combine(texts(), counters).as(DssVector::disk).list().ofMaxSize(2),
            combine(texts(), counters).as(DssVector::net).list().ofMaxSize(2))
        .as(
            (f, time, disks, nets) ->
                new NodeStats(
                    f[0], f[1], f[2], f[3], f[4], f[5], f[6], f[7], f[8], f[9], f[10], time, disks,
                    nets));
  }
}
