package dev.convene.interop.buffer;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.buffer.Buffer;
import dev.convene.buffer.Codec;
import dev.convene.buffer.EnvironmentVariable;
import dev.convene.buffer.FieldReader;
import dev.convene.buffer.FieldWriter;
import dev.convene.buffer.Format;
import dev.convene.buffer.KeyedValue;
import dev.convene.buffer.ProcessName;
import dev.convene.buffer.ProcessStats;
import dev.convene.buffer.Registry;
import dev.convene.buffer.Timeval;
import dev.convene.buffer.Type;
import dev.convene.buffer.Types;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Generates random values, and records each field as {@code dss_echo.c} should print it. */
final class RandomValues {
  record Particle(long id, double charge) {}

  /** One field has a count and one has none, as in {@code dss_echo.c}. */
  static final Type<Particle> PARTICLE =
      Type.structured(
          100,
          "PARTICLE",
          new Codec<Particle>() {
            @Override
            public void write(FieldWriter out, Particle particle) {
              out.write(Types.INT64, particle.id())
                  .writeArray(Types.DOUBLE, new double[] {particle.charge()});
            }

            @Override
            public Particle read(FieldReader in) {
              return new Particle(in.read(Types.INT64), in.readArray(Types.DOUBLE)[0]);
            }
          });

  /** The payloads of a keyed value that the C library can unpack. */
  private static final List<Type<?>> PAYLOADS =
      Stream.<Type<?>>concat(
              Registry.BUILT_IN.types().stream().filter(type -> type.id() <= Types.TIMEVAL.id()),
              Stream.of(Types.BYTE_OBJECT, Types.PTR, Types.NAME, Types.STATUS, Types.ENVAR))
          .toList();

  private static final double[] EDGES = {
    0.0,
    -0.0,
    -1e-7,
    0.0078125,
    1e23,
    Double.MIN_VALUE,
    Double.MAX_VALUE,
    Float.MIN_VALUE,
    Float.MAX_VALUE,
    Double.NEGATIVE_INFINITY,
    Double.NaN
  };

  private final Random random;
  private final List<String> fields = new ArrayList<>();

  RandomValues(long seed) {
    random = new Random(seed);
  }

  List<String> fields() {
    return fields;
  }

  <T> List<T> values(Type<T> type) {
    return IntStream.range(0, (int) note(random.nextInt(9), 4)).mapToObj(_ -> value(type)).toList();
  }

  @SuppressWarnings("unchecked") // A wrong class fails the test when it is packed.
  private <T> T value(Type<T> type) {
    return (T) value(type.name());
  }

  private Object value(String type) {
    return switch (type) {
      case "PTR" -> null;
      case "NULL" -> {
        note(0, 1);
        yield null;
      }
      case "BOOL" -> note(random.nextInt(2), 1) == 1;
      case "BYTE", "INT8", "UINT8", "DATA_TYPE" -> (byte) bits(1);
      case "INT16", "UINT16" -> (short) bits(2);
      case "INT", "UINT", "INT32", "UINT32", "PID", "JOBID", "VPID", "STATUS" -> (int) bits(4);
      case "INT64", "UINT64", "SIZE", "TIME" -> bits(8);
      case "FLOAT" -> single();
      case "DOUBLE" -> real();
      case "STRING" -> textOrNull();
      case "TIMEVAL" -> time();
      case "BYTE_OBJECT" -> blob();
      case "BUFFER" -> new Buffer(Format.NON_DESCRIBED).load(blob());
      case "NAME" -> new ProcessName((int) bits(4), (int) bits(4));
      case "ENVAR" -> new EnvironmentVariable(textOrNull(), textOrNull(), (char) bits(1));
      case "VALUE" -> keyed(textOrNull(), PAYLOADS.get(random.nextInt(PAYLOADS.size())));
      case "PSTAT" -> process();
      case "PARTICLE" -> new Particle(bits(8), real());
      default -> throw new AssertionError(type);
    };
  }

  private <T> KeyedValue<T> keyed(String key, Type<T> type) {
    note(type.id(), 1);
    return new KeyedValue<>(key, type, value(type));
  }

  private ProcessStats process() {
    return new ProcessStats(
        text(7),
        (int) bits(4),
        (int) bits(4),
        text(7),
        (char) bits(1),
        time(),
        (int) bits(4),
        (short) bits(2),
        single(),
        single(),
        single(),
        single(),
        (short) bits(2),
        time());
  }

  private Timeval time() {
    return new Timeval(bits(8), bits(8));
  }

  private float single() {
    float number = (float) anyDouble(38);
    note(Float.floatToRawIntBits(number), 4);
    return number;
  }

  private double real() {
    double number = anyDouble(308);
    note(Double.doubleToRawLongBits(number), 8);
    return number;
  }

  private double anyDouble(int exponent) {
    return switch (random.nextInt(3)) {
      case 0 -> EDGES[random.nextInt(EDGES.length)];
      case 1 -> random.nextDouble(-1000, 1000);
      default -> random.nextGaussian() * Math.pow(10, random.nextInt(-exponent, exponent));
    };
  }

  private String textOrNull() {
    if (random.nextInt(10) > 0) {
      return text(40);
    }
    fields.add("null");
    return null;
  }

  private String text(int longest) {
    int bound = new int[] {0x80, 0x800, 0x20000}[random.nextInt(3)];
    int[] characters =
        random
            .ints(random.nextInt(longest + 1), 1, bound)
            .filter(c -> Character.getType(c) != Character.SURROGATE)
            .toArray();
    String text = new String(characters, 0, characters.length);
    note(text.getBytes(UTF_8));
    return text;
  }

  private byte[] blob() {
    byte[] bytes = new byte[random.nextInt(40)];
    random.nextBytes(bytes);
    note(bytes);
    return bytes;
  }

  private long bits(int width) {
    return note(random.nextLong() >>> (Long.SIZE - 8 * width), width);
  }

  private long note(long bits, int width) {
    fields.add(HexFormat.of().toHexDigits(bits, 2 * width));
    return bits;
  }

  private void note(byte[] bytes) {
    fields.add("<" + HexFormat.of().formatHex(bytes) + ">");
  }
}
