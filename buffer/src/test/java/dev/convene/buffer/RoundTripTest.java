package dev.convene.buffer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.constraints.IntRange;

@PropertyDefaults(edgeCases = EdgeCasesMode.NONE)
class RoundTripTest extends Generators {
  @Property(tries = 2000)
  void itemsComeBack(@ForAll("formats") Format format, @ForAll("items") List<PackedItem<?>> items) {
    assertHolds(new Buffer(format).load(packed(format, items).unload()), items);
  }

  @Property(tries = 300)
  void throughStreamsCopiesAndAppends(
      @ForAll("formats") Format format, @ForAll("items") List<PackedItem<?>> items)
      throws IOException {
    ByteArrayOutputStream sink = new ByteArrayOutputStream();
    packed(format, items).unload(sink);
    Buffer loaded = new Buffer(format).load(new ByteArrayInputStream(sink.toByteArray()));
    PackedItem.unpack(loaded, items.get(0).type());
    List<PackedItem<?>> rest = items.subList(1, items.size());

    assertHolds(loaded.copy(), rest);
    assertHolds(new Buffer(format).append(loaded), rest);
    assertHolds(loaded, rest);
  }

  @Property
  void oneValueIsAListOfOne(@ForAll("formats") Format format, @ForAll("item") PackedItem<?> item) {
    checkSingles(format, item);
  }

  @Property
  void copiesAreEqualAndOrderAgreesWithEquality(@ForAll("item") PackedItem<?> item) {
    checkOrder(item);
  }

  @Property(tries = 300)
  void primitiveArrays(
      @ForAll("formats") Format format,
      @ForAll @IntRange(max = 3000) int count,
      @ForAll long seed) {
    Random random = new Random(seed);
    long[] longs = random.longs(count).toArray();
    int[] ints = random.ints(count).toArray();
    short[] shorts = new short[count];
    byte[] bytes = new byte[count];
    boolean[] truths = new boolean[count];
    for (int i = 0; i < count; i++) {
      shorts[i] = (short) ints[i];
      bytes[i] = (byte) ints[i];
      truths[i] = ints[i] < 0;
    }

    checkArray(format, Types.SIZE, longs, new long[count + 1]);
    checkArray(format, Types.INT32, ints, new int[count + 1]);
    checkArray(format, Types.UINT16, shorts, new short[count + 1]);
    checkArray(format, Types.BYTE, bytes, new byte[count + 1]);
    checkArray(format, Types.BOOL, truths, new boolean[count + 1]);
  }

  @Property(tries = 100)
  void floatsKeepEveryBit(@ForAll long seed) {
    Random random = new Random(seed);
    // Or-ing in the exponent makes NaNs of every payload; masking it out makes subnormals.
    long[] bits =
        random
            .longs(200)
            .flatMap(any -> Arrays.stream(new long[] {any, any | 0x7ffL << 52, any << 12 >>> 12}))
            .toArray();
    double[] doubles = Arrays.stream(bits).mapToDouble(Double::longBitsToDouble).toArray();
    float[] floats = new float[bits.length];
    for (int i = 0; i < bits.length; i++) {
      floats[i] = Float.intBitsToFloat((int) (bits[i] >>> 32));
    }
    Buffer buffer =
        new Buffer(Format.DESCRIBED)
            .packArray(Types.DOUBLE, doubles)
            .packArray(Types.FLOAT, floats);

    assertThat(
            Arrays.stream(buffer.unpackArray(Types.DOUBLE))
                .mapToLong(Double::doubleToRawLongBits)
                .toArray())
        .isEqualTo(bits);
    assertThat(buffer.unpackAll(Types.FLOAT).stream().mapToInt(Float::floatToRawIntBits).toArray())
        .isEqualTo(Arrays.stream(bits).mapToInt(any -> (int) (any >>> 32)).toArray());
  }

  /** Text close to halfway between two doubles is where a quick parser goes wrong. */
  @Property(tries = 200)
  void decimalsAreReadAsTheJdkReadsThem(@ForAll long seed) {
    Random random = new Random(seed);
    for (int i = 0; i < 500; i++) {
      double low = random.nextDouble(-1, 1) * Math.pow(10, random.nextInt(18));
      String text =
          new BigDecimal(low)
              .add(new BigDecimal(Math.ulp(low) / 2))
              .round(new MathContext(random.nextInt(14, 21)))
              .toPlainString();

      assertThat(new Buffer(Format.NON_DESCRIBED).pack(Types.STRING, text).unpack(Types.DOUBLE))
          .as(text)
          .isEqualByComparingTo(Double.valueOf(text));
    }
  }

  private static void assertHolds(Buffer buffer, List<PackedItem<?>> items) {
    for (PackedItem<?> item : items) {
      assertThat(buffer.peekCount()).isEqualTo(item.values().size());
      if (buffer.format().described()) {
        assertThat(buffer.peekType()).isSameAs(item.type());
      }
      assertThat(PackedItem.unpack(buffer, item.type()).contents()).isEqualTo(item.contents());
    }
    assertThat(buffer.hasRemaining()).isFalse();
  }

  private static <T> void checkSingles(Format format, PackedItem<T> item) {
    for (T value : item.values()) {
      Buffer single = new Buffer(format).pack(item.type(), value);

      assertThat(single.toByteArray())
          .isEqualTo(new Buffer(format).packAll(item.type(), Arrays.asList(value)).unload());
      assertThat(PackedItem.content(single.unpack(item.type())))
          .isEqualTo(PackedItem.content(value));
    }
  }

  private static <T> void checkOrder(PackedItem<T> item) {
    Type<T> type = item.type();
    for (T first : item.values()) {
      assertThat(PackedItem.content(type.copy(first))).isEqualTo(PackedItem.content(first));
      assertThat(type.compare(first, type.copy(first))).isZero();
      assertThat(type.print(first)).hasLineCount(1);
      for (T second : item.values()) {
        int order = Integer.signum(type.compare(first, second));
        assertThat(order).isEqualTo(-Integer.signum(type.compare(second, first)));
        // NaNs of different bits are equal in Java's order.
        if (order == 0 && !type.print(first).contains("nan")) {
          assertThat(PackedItem.content(first)).isEqualTo(PackedItem.content(second));
        }
      }
    }
  }

  /** The bulk path must agree with the boxed one, which the vectors pin down. */
  private static <T, A> void checkArray(Format format, PrimitiveType<T, A> type, A values, A room) {
    int count = type.length(values);
    Buffer buffer = new Buffer(format).packArray(type, values);
    List<T> boxed = buffer.copy().unpackAll(type);

    assertThat(new Buffer(format).packAll(type, boxed).unload()).isEqualTo(buffer.toByteArray());
    assertThat(buffer.copy().unpackArray(type)).isEqualTo(values);
    assertThat(buffer.unpackInto(type, room, 1)).isEqualTo(count);
    assertThat(buffer.packArray(type, room, 1, count).unpackArray(type)).isEqualTo(values);
  }
}
