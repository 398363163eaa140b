package dev.convene.buffer;

import static dev.convene.buffer.Format.DESCRIBED;
import static dev.convene.buffer.Format.NON_DESCRIBED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.convene.buffer.BufferException.Reason;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ErrorsTest {
  @Test
  void aWrongTypeGivesTheOffsetAndBothTypes() {
    Buffer buffer = new Buffer(DESCRIBED).pack(Types.BYTE, (byte) 1).pack(Types.STRING, "s");
    buffer.unpack(Types.BYTE);

    BufferException error = failure(() -> buffer.unpack(Types.INT32));

    assertThat(error).hasMessage("cannot unpack INT32 at byte 12: expected INT32, found STRING");
    assertThat(error.reason()).isEqualTo(Reason.WRONG_TYPE);
    assertThat(error.offset()).isEqualTo(12);
    assertThat(error.expected()).contains(Types.INT32);
    assertThat(error.found()).hasValue(Types.STRING.id());
    assertThat(buffer.unpack(Types.STRING)).isEqualTo("s");
  }

  @Test
  void tooManyValuesStayUnread() {
    Buffer buffer = new Buffer(NON_DESCRIBED).packArray(Types.INT32, new int[] {1, 2, 3});

    assertThat(failure(() -> buffer.unpack(Types.INT32))).hasMessageEndingWith("3 values, not one");
    assertThat(failure(() -> buffer.unpackInto(Types.INT32, new int[3], 1)).reason())
        .isEqualTo(Reason.WRONG_COUNT);
    assertThat(buffer.unpackArray(Types.INT32)).containsExactly(1, 2, 3);
  }

  @ParameterizedTest
  @ValueSource(ints = {4, 16, 4096})
  void aFailedPackLeavesNothing(int threshold) {
    Buffer buffer = new Buffer(DESCRIBED.withGrowth(1, threshold)).pack(Types.INT, 1);

    assertThat(failure(() -> buffer.packAll(Types.STRING, List.of("x".repeat(99), "a\0b"))))
        .hasMessageContaining("holds a NUL");
    assertThat(failure(() -> buffer.pack(Types.STRING, "\ud800"))).hasMessageContaining("half");
    assertThat(failure(() -> buffer.pack(Types.BUFFER, buffer))).hasMessageContaining("itself");
    assertThat(failure(() -> buffer.pack(Types.PTR, null))).hasMessageContaining("keyed value");
    assertThatNullPointerException()
        .isThrownBy(() -> buffer.packAll(Types.INT64, Arrays.asList(1L, 2L, null)));

    assertThat(buffer.pack(Types.INT, 2).unload())
        .isEqualTo(new Buffer(DESCRIBED).pack(Types.INT, 1).pack(Types.INT, 2).unload());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          INT32       | ffffffff                           | INVALID    | 0  | a count is -1
          INT64       | 7fffffff 00                        | TRUNCATED  | 4  | a count of 2147483647 needs
          VALUE       | 7fffffff 00                        | TRUNCATED  | 4  | a count of 2147483647 needs
          STRING      | 00000001 7fffffff 00               | TRUNCATED  | 8  | 2147483647 bytes are needed
          STRING      | 00000001 00000002 6162             | INVALID    | 9  | does not end in NUL
          STRING      | 00000001 00000003 006100           | INVALID    | 8  | a NUL before its end
          BYTE_OBJECT | 00000001 80000000                  | INVALID    | 4  | a length is -2147483648
          BUFFER      | 00000001 0f ffffffffffffffff       | TRUNCATED  | 13 | 18446744073709551615 bytes
          NULL        | 00000001 01                        | INVALID    | 4  | the byte of a NULL is 1
          INT         | 00000001 03 00000000               | WRONG_TYPE | 4  | found STRING
          VALUE       | 00000001 00000000 13 00            | WRONG_TYPE | 8  | can hold, found TIME
          DOUBLE      | 00000001 00000003 316600           | INVALID    | 4  | "1f" is not a number
          DOUBLE      | 00000001 00000000 0000             | INVALID    | 4  | a null string is not
          FLOAT       | 00000001 00000005 3165393900       | OUT_OF_RANGE | 4 | "1e99" does not fit FLOAT
          PSTAT       | 00000001 00000000                  | INVALID    | 4  | is null
          """)
  void badBytes(String type, String hex, Reason reason, long offset, String words) {
    BufferException error = failure(() -> loaded(hex).unpackAll(named(type)));

    assertThat(error).hasMessageContaining(words);
    assertThat(error.reason()).isEqualTo(reason);
    assertThat(error.offset()).isEqualTo(offset);
  }

  @ParameterizedTest
  @CsvSource({
    "INT,    07 80,               -128",
    "INT,    0d ffff,             65535",
    "INT,    0a ffffffff80000000, -2147483648",
    "INT,    0a 0000000080000000,",
    "INT,    0e 80000000,",
    "INT,    0f ffffffffffffffff,",
    "UINT,   09 ffffffff,         4294967295",
    "UINT,   0f 00000000ffffffff, 4294967295",
    "UINT,   0f 0000000100000000,",
    "UINT,   08 ffff,",
    "SIZE,   0e ffffffff,         4294967295",
    "SIZE,   0c ff,               255",
    "SIZE,   0a ffffffffffffffff,",
    "PID,    08 1092,             4242",
    "PID,    0f 0000000100000000,",
    "STATUS, 08 fff3,             -13",
    "BOOL,   0e 00000001,         true",
    "BOOL,   0c 02,"
  })
  void nativeIntegersComeFromAnyWidthIfTheyFit(String type, String body, String value) {
    Buffer buffer = loaded("00000001" + body);
    if (value == null) {
      assertThat(failure(() -> buffer.unpack(named(type))).reason()).isEqualTo(Reason.OUT_OF_RANGE);
      assertThat(failure(() -> buffer.unpackAll(named(type))))
          .hasMessageEndingWith("does not fit " + type);
    } else {
      assertThat(printed(buffer, named(type))).containsExactly(value, value);
    }
  }

  @Test
  void aNameThatWouldOverrunCIsRefusedBothWays() {
    Timeval time = new Timeval(0, 0);

    assertThatIllegalArgumentException()
        .isThrownBy(
            () ->
                new ProcessStats(
                    "é".repeat(16), 0, 0, "", 'R', time, 0, (short) 0, 0, 0, 0, 0, (short) 0, time))
        .withMessageEndingWith("longer than 31 bytes");
    assertThat(
            failure(() -> loaded("00000001 00000021" + "61".repeat(32) + "00").unpack(Types.PSTAT)))
        .hasMessageEndingWith("longer than 31 bytes");
  }

  @Test
  void buffersNestToALimit() {
    Buffer outer = new Buffer(DESCRIBED);
    for (int i = 0; i <= Buffer.MAX_DEPTH; i++) {
      outer = new Buffer(DESCRIBED).pack(Types.BUFFER, outer);
    }
    assertThat(outer.dump()).contains("nested more than 64 deep");
    for (int i = 0; i < Buffer.MAX_DEPTH; i++) {
      outer = outer.unpack(Types.BUFFER);
    }
    Buffer deepest = outer;

    assertThat(failure(() -> deepest.unpack(Types.BUFFER)).reason()).isEqualTo(Reason.TOO_DEEP);
  }

  @Test
  void misuseIsNamed() {
    assertThat(failure(() -> loaded("00000000").peekType())).hasMessageContaining("non-described");
    assertThat(failure(() -> loaded("").peekCount()).reason()).isEqualTo(Reason.TRUNCATED);
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new Buffer(DESCRIBED).append(loaded("")))
        .withMessage("cannot append a non-described buffer to a described one");
    assertThatIllegalArgumentException().isThrownBy(() -> DESCRIBED.withGrowth(8, 4));
    assertThatIllegalArgumentException()
        .isThrownBy(() -> new KeyedValue<>("k", Types.TIME, 1L))
        .withMessage("a keyed value cannot hold TIME");
    assertThatThrownBy(() -> new KeyedValue<>("k", Types.INT32, 1).as(Types.UINT32))
        .hasMessage("the key \"k\" holds INT32, not UINT32");
  }

  static BufferException failure(Runnable call) {
    return catchThrowableOfType(BufferException.class, call::run);
  }

  private static Buffer loaded(String hex) {
    return new Buffer(NON_DESCRIBED).load(HexFormat.of().parseHex(hex.replace(" ", "")));
  }

  private static Type<?> named(String name) {
    return Registry.BUILT_IN.find(name).orElseThrow();
  }

  /** The value, unpacked both by the single-value method and by the list method. */
  private static <T> List<String> printed(Buffer buffer, Type<T> type) {
    return List.of(
        type.print(buffer.copy().unpack(type)), type.print(buffer.unpackAll(type).get(0)));
  }
}
