package dev.convene.buffer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Compares packing and unpacking with bytes that the C library wrote. */
class VectorsTest {
  private static final String ALL = "dev.convene.buffer.DssVector#all";

  @Test
  void theyCoverEveryTypeInBothModes() throws IOException {
    List<DssVector> vectors = DssVector.all();

    assertThat(vectors).hasSize(434);
    assertThat(vectors).allMatch(vector -> vector.name().equals("OPAL_" + vector.type().name()));
    assertThat(vectors.stream().map(v -> v.format().mode() + v.type()).distinct()).hasSize(2 * 31);
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void encodes(DssVector vector) {
    Buffer buffer = vector.item().packInto(new Buffer(vector.format().withSixPlaceFloats()));

    assertThat(HexFormat.of().formatHex(buffer.unload())).isEqualTo(vector.hex());
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void decodes(DssVector vector) {
    Buffer buffer = new Buffer(vector.format()).load(vector.bytes());
    List<Object> expected =
        vector.item().values().stream()
            .map(VectorsTest::toSixPlaces)
            .map(PackedItem::content)
            .toList();

    assertThat(buffer.peekCount()).isEqualTo(vector.count());
    assertThat(PackedItem.unpack(buffer, vector.type()).contents()).isEqualTo(expected);
    assertThat(buffer.remaining()).isZero();
  }

  /**
   * Rounds floats to six places, as C does. The floats inside the vectors' records need no
   * rounding.
   */
  private static Object toSixPlaces(Object value) {
    if (value instanceof Float number && Float.isFinite(number)) {
      return Math.copySign(rounded(number).floatValue(), number);
    } else if (value instanceof Double number && Double.isFinite(number)) {
      return Math.copySign(rounded(number).doubleValue(), number);
    }
    return value;
  }

  private static BigDecimal rounded(double number) {
    return new BigDecimal(number).setScale(6, RoundingMode.HALF_EVEN);
  }
}
