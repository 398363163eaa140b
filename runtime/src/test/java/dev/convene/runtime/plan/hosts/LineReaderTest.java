package dev.convene.runtime.plan.hosts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reading line by line, as a batch from a pipe needs it. */
class LineReaderTest {
  @ParameterizedTest
  @CsvSource({"UTF-8", "UTF-16", "UTF-16LE", "UTF-16BE", "x-UTF-16LE-BOM"})
  void aLineIsReturnedWithoutReadingBeyondIt(String charset) throws JobException {
    // In UTF-16, half of each of these two letters is a line end.
    String first = "a \\ \r\n\u010a\u0d0a\r";
    ByteBuffer bytes =
        ByteBuffer.wrap((first + "\n# c \\\nd\\\\\n").getBytes(Charset.forName(charset)));
    LineReader reader =
        new LineReader("f", () -> bytes.hasRemaining() ? bytes.get() & 0xff : -1, 99);

    assertThat(reader.next()).isEqualTo(new TextFile.Line("f", 1, List.of("a", "\u010a\u0d0a")));
    assertThat(bytes.position()).isEqualTo(first.getBytes(Charset.forName(charset)).length);
    assertThat(reader.next()).isEqualTo(new TextFile.Line("f", 4, List.of("d\\")));
    assertThat(reader.next()).isNull();
  }

  @Test
  void readingGoesOnAfterABadLineAndItsContinuation() throws JobException {
    String text = "x".repeat(3 << 20) + "\\\nrest of it\n'open\ncaf\udce9";
    LineReader reader = LineReader.of("f", RawText.encode(text), 1 << 20);

    assertThatThrownBy(reader::next).hasMessage("f, line 1: it is longer than the limit of 1 MiB");
    assertThatThrownBy(reader::next).hasMessage("f, line 3: the quote ' is not closed");
    assertThat(reader.next()).isEqualTo(new TextFile.Line("f", 4, List.of("caf\udce9")));
  }

  @Test
  void filesShorterThanAByteOrderMark() throws JobException {
    assertThat(TextFile.of("f", new byte[0]).lines()).isEmpty();
    assertThat(TextFile.of("f", new byte[] {'a'}).lines())
        .containsExactly(new TextFile.Line("f", 1, List.of("a")));
  }
}
