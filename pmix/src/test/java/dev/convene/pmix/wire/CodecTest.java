package dev.convene.pmix.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CodecTest {
  private static String hex(byte[] bytes) {
    return HexFormat.ofDelimiter(" ").formatHex(bytes);
  }

  private static byte[] packed(Value value, Encoding encoding) {
    return new Packer(encoding).item(DataType.VALUE, List.of(value)).toArray();
  }

  private static Value unpacked(byte[] bytes, Encoding encoding) {
    return new Unpacker(bytes, encoding).single(DataType.VALUE);
  }

  @Test
  void aFenceIsWhatLibpmixSends() {
    PmixRequest fence = new PmixRequest.Fence(List.of(Proc.all("ab")), Directives.NONE);
    assertThat(hex(fence.toArray(Encoding.VARIABLE)))
        .isEqualTo("02 03 02 01 02 06 61 62 00 fe ff ff ff 0f 02 00");
  }

  @Test
  void integersFollowEachEncoding() {
    assertThat(hex(packed(new Value.Int(DataType.UINT64, -1), Encoding.VARIABLE)))
        .isEqualTo("02 0f" + " ff".repeat(9));
    assertThat(hex(packed(Value.of(-1), Encoding.VARIABLE))).isEqualTo("02 09 01");
    assertThat(hex(packed(new Value.Int(DataType.PID, 5), Encoding.VARIABLE)))
        .isEqualTo("02 05 0e 05");
    assertThat(hex(packed(new Value.Int(DataType.SIZE, 5), Encoding.FIXED)))
        .isEqualTo("00 00 00 01 00 04 00 0f 00 00 00 00 00 00 00 05");
  }

  @ParameterizedTest
  @CsvSource({"inf, Infinity", "-inf, -Infinity", "-nan, NaN", "0.001235, 0.001235", "'0,5', 0.5"})
  void realsAreReadAsCWritesThem(String text, double expected) {
    byte[] bytes = packed(Value.of(text), Encoding.VARIABLE);
    bytes[1] = (byte) DataType.DOUBLE.code();
    assertThat(unpacked(bytes, Encoding.VARIABLE)).isEqualTo(Value.of(expected));
  }

  @Property(tries = 2000)
  void everyValueComesBack(@ForAll Random random, @ForAll Encoding encoding) {
    Value value = any(DataType.VALUE, random, 0);
    assertThat(unpacked(packed(value, encoding), encoding)).isEqualTo(value);
  }

  @Property(tries = 2000)
  void damageGivesAClearErrorOrAValueThatCanBePassedOn(
      @ForAll Random random, @ForAll Encoding encoding) {
    byte[] bytes = packed(any(DataType.VALUE, random, 0), encoding);
    bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
    try {
      Value value =
          unpacked(
              random.nextBoolean() ? bytes : Arrays.copyOf(bytes, random.nextInt(bytes.length)),
              encoding);
      assertThat(unpacked(packed(value, encoding), encoding)).isEqualTo(value);
    } catch (MalformedException e) {
      assertThat(e).hasMessageContaining("(at byte ");
    }
  }

  @Test
  void countsAndDepthAreBounded() {
    assertThatThrownBy(
            () -> unpacked(HexFormat.of().parseHex("022700ffffffff0f"), Encoding.VARIABLE))
        .hasMessageContaining("more than 2000000 elements");
    assertThatThrownBy(
            () -> unpacked(HexFormat.of().parseHex("02" + "15".repeat(10_000)), Encoding.VARIABLE))
        .hasMessageContaining("nested more than 64 deep");
    assertThatThrownBy(() -> Header.read(new Header(101, -1).toArray(0)))
        .hasMessageContaining("over the limit of 32 MiB");
  }

  @Test
  void aValueThatDoesNotFitItsTypeIsRefused() {
    for (Value value :
        List.of(
            new Value.Int(DataType.UINT8, 256),
            new Value.Int(DataType.STRING, 1),
            Value.of("a\0b"),
            new Value.Array(DataType.INT32, List.of(Value.of(1L))))) {
      assertThatThrownBy(() -> packed(value, Encoding.VARIABLE))
          .isInstanceOf(IllegalArgumentException.class);
    }
  }

  private static Value any(DataType type, Random random, int depth) {
    WireType wireType = WireType.of(type);
    String text = Long.toString(random.nextLong(), 36) + "é";
    return switch (wireType.kind()) {
      case NONE -> new Value.None();
      case BOOL -> Value.of(random.nextBoolean());
      case INTEGER -> new Value.Int(type, wireType.narrow(random.nextLong() >> random.nextInt(64)));
      case REAL ->
          new Value.Real(
              type,
              type == DataType.FLOAT
                  ? Float.intBitsToFloat(random.nextInt())
                  : Double.longBitsToDouble(random.nextLong()));
      case TEXT -> new Value.Text(type, random.nextInt(5) == 0 ? null : text);
      case BYTES -> new Value.Bytes(type, text.getBytes(UTF_8));
      case REGEX ->
          new Value.Bytes(
              type,
              (random.nextBoolean() ? "raw:a,b\0" : "blob:\0component=zlib:\0size=2:\0\0z")
                  .getBytes(UTF_8));
      case TAGGED -> any(anyType(random, depth), random, depth + 1);
      case PROC -> new Proc(text, random.nextInt());
      case INFO -> new Info(text, any(DataType.VALUE, random, depth), random.nextInt());
      case ARRAY -> many(anyType(random, depth), random, depth + 1);
      case STRUCT ->
          new Value.Struct(
              type,
              wireType.fields().stream()
                  .map(
                      field ->
                          field.count() == null
                              ? any(field.type(), random, depth)
                              : many(field.type(), random, depth))
                  .toList());
    };
  }

  private static Value many(DataType type, Random random, int depth) {
    return new Value.Array(
        type, Stream.generate(() -> any(type, random, depth)).limit(random.nextInt(4)).toList());
  }

  private static DataType anyType(Random random, int depth) {
    return depth > 4
        ? DataType.BOOL
        : List.of(DataType.values()).get(random.nextInt(DataType.values().length));
  }
}
