package dev.convene.buffer;

import static dev.convene.buffer.Format.DESCRIBED;
import static dev.convene.buffer.Format.NON_DESCRIBED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BufferTest {
  @Test
  void aDumpShowsItemsNestingAndWhatCannotBeRead() {
    Buffer buffer =
        new Buffer(DESCRIBED)
            .packArray(Types.UINT8, new byte[] {1, -1})
            .pack(Types.BUFFER, new Buffer(DESCRIBED).pack(Types.STRING, "a\"\n"))
            .pack(Types.VALUE, new KeyedValue<>("port", Types.INT32, 8080))
            .load(new byte[] {7, 8});

    assertThat(buffer.dump())
        .isEqualTo(
            """
            described buffer of 61 bytes
            0: UINT8[2] 1, 255
            8: BUFFER[1]
              described buffer of 14 bytes
              0: STRING[1] "a\\"\\x0a"
            37: VALUE[1] "port" = INT32 8080
            cannot unpack at byte 59: expected INT32 for a count, found INT8
            59: 07 08
            """);
    assertThat(buffer.remaining()).isEqualTo(61);
  }

  @Test
  void aBufferCanBeAppendedToItself() {
    Buffer buffer = new Buffer(DESCRIBED.withGrowth(1, 16)).pack(Types.STRING, "again and again");
    buffer.append(buffer);

    assertThat(List.of(buffer.unpack(Types.STRING), buffer.unpack(Types.STRING)))
        .containsOnly("again and again");
    assertThat(buffer.hasRemaining()).isFalse();
  }

  @Test
  void orderFollowsTheType() {
    assertThat(Types.INT32.compare(-1, 1)).isNegative();
    assertThat(Types.UINT32.compare(-1, 1)).isPositive();
    assertThat(Types.STRING.compare(null, "")).isNegative();
    assertThat(Types.STRING.compare("\uff21", "😀")).isNegative();
    assertThat(Types.NAME.compare(new ProcessName(1, -1), new ProcessName(2, 0))).isNegative();
    assertThat(Types.TIMEVAL.compare(new Timeval(1, 9), new Timeval(2, 0))).isNegative();
  }

  @Test
  void aCopySharesNothingThatCanChange() {
    byte[] bytes = {1};
    KeyedValue<?> copy = Types.VALUE.copy(new KeyedValue<>("k", Types.BYTE_OBJECT, bytes));
    bytes[0] = 2;

    assertThat(copy.as(Types.BYTE_OBJECT)).containsExactly(1);
  }

  @ParameterizedTest
  @CsvSource({
    "Infinity, Infinity",
    "-Infinity, -Infinity",
    "NaN, NaN",
    "-inf, -Infinity",
    "1E-7, 1e-7"
  })
  void floatsAreReadInTheFormsOfBothLanguages(String text, double value) {
    Buffer buffer = new Buffer(NON_DESCRIBED).pack(Types.STRING, text);

    assertThat(buffer.unpack(Types.DOUBLE)).isEqualByComparingTo(value);
  }

  /** Strings are checked a word at a time, so each place in a word counts. */
  @Test
  void aCharacterOutsideAsciiIsNoticedAnywhere() {
    for (int length = 1; length < 20; length++) {
      for (int at = 0; at < length; at++) {
        String pattern = "a".repeat(at) + "#" + "a".repeat(length - at - 1);
        Buffer buffer = new Buffer(NON_DESCRIBED);
        // The low byte of the second is ASCII, and the third stands for the byte 0x80.
        for (String text :
            Stream.of("é", "Ł", "\udc80").map(c -> pattern.replace("#", c)).toList()) {
          assertThat(buffer.pack(Types.STRING, text).unpack(Types.STRING)).isEqualTo(text);
        }
        assertThatThrownBy(() -> buffer.pack(Types.STRING, pattern.replace('#', '\0')))
            .hasMessageContaining("holds a NUL");
        buffer.pack(Types.BYTE_OBJECT, (pattern.replace('#', '\0') + '\0').getBytes(UTF_8));
        assertThatThrownBy(() -> buffer.unpack(Types.STRING)).hasMessageContaining("NUL before");
      }
    }
  }

  /** Copying past the threshold, or boxing, would at least double what is allocated. */
  @ParameterizedTest
  @ValueSource(ints = {1 << 20, 1 << 25})
  void memoryFollowsTheSize(int size) {
    int[] values = new int[1 << 12];
    Runnable fillAndEmpty =
        () -> {
          Buffer buffer = new Buffer(NON_DESCRIBED);
          while (buffer.remaining() < size) {
            buffer.packArray(Types.INT32, values);
          }
          while (buffer.hasRemaining()) {
            buffer.unpackInto(Types.INT32, values, 0);
          }
        };
    fillAndEmpty.run();

    assertThat(AllocationMeter.of(fillAndEmpty)).isBetween((long) size, size * 5L / 4);
  }
}
