package dev.convene.benchmarks.buffer;

import dev.convene.buffer.Buffer;
import dev.convene.buffer.KeyedValue;
import dev.convene.buffer.PrimitiveType;
import dev.convene.buffer.ProcessName;
import dev.convene.buffer.Timeval;
import dev.convene.buffer.Type;
import dev.convene.buffer.Types;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** An item to benchmark, with the calls that pack and unpack it. */
record Workload(Type<?> type, int count, UnaryOperator<Buffer> pack, Function<Buffer, ?> unpack) {
  private static final int MILLION = 1_000_000;

  static Workload of(String typeName) {
    Random random = new Random(1);
    return switch (typeName) {
      case "INT32" -> integers(Types.INT32, random.ints(MILLION).toArray(), new int[MILLION]);
      case "INT64" -> integers(Types.INT64, random.longs(MILLION).toArray(), new long[MILLION]);
      case "VALUE" -> keyedValues(random);
      default -> throw new IllegalArgumentException("there is no workload of " + typeName);
    };
  }

  /** As in C, the receiver has the array already. */
  private static <A> Workload integers(PrimitiveType<?, A> type, A values, A target) {
    return new Workload(
        type, MILLION, out -> out.packArray(type, values), in -> in.unpackInto(type, target, 0));
  }

  private static Workload keyedValues(Random random) {
    List<KeyedValue<?>> values =
        IntStream.range(0, 10_000).<KeyedValue<?>>mapToObj(i -> keyedValue(i, random)).toList();
    return new Workload(
        Types.VALUE,
        values.size(),
        out -> out.packAll(Types.VALUE, values),
        in -> in.unpackAll(Types.VALUE));
  }

  private static KeyedValue<?> keyedValue(int index, Random random) {
    String key = "app.setting." + index;
    return switch (random.nextInt(8)) {
      case 0 -> new KeyedValue<>(key, Types.STRING, "node" + random.nextInt(1000) + ".cluster");
      case 1 -> new KeyedValue<>(key, Types.INT32, random.nextInt());
      case 2 -> new KeyedValue<>(key, Types.UINT64, random.nextLong());
      case 3 -> new KeyedValue<>(key, Types.BOOL, random.nextBoolean());
      case 4 -> new KeyedValue<>(key, Types.DOUBLE, random.nextDouble(1000));
      case 5 -> new KeyedValue<>(key, Types.BYTE_OBJECT, new byte[random.nextInt(8, 64)]);
      case 6 -> new KeyedValue<>(key, Types.NAME, new ProcessName(random.nextInt(), index));
      default -> new KeyedValue<>(key, Types.TIMEVAL, new Timeval(random.nextInt(), index));
    };
  }
}
