package dev.convene.cli.batch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.batch.ValueTable;
import dev.convene.runtime.job.JobException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParameterTableTest {
  private final List<String> warnings = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "T,case\n1.5,a b\n2,\n",
        "T,case\r\n1.5,a b\r\n2,",
        "T,case\r1.5,a b\r2,\r",
        "\uFEFF\"T\",\"case\"\n\"1.5\",\"a b\"\n\"2\",\"\"\n",
        "T;case\n1.5;a b\n2;\n",
        "T\tcase\n1.5\t\"a b\"\n\"2\"\t\n",
        "sep=;\r\nT;case\r\n1.5;a b\r\n2;\r\n",
        "\n;;\n \nT;case;\n;;\n1.5;a b;\n\n2;;\n;;\n",
        "T, case\n 1.5 , \"a b\" \n2, \n",
        ",T,case\n0,1.5,a b\n1,2,\n"
      })
  void asSpreadsheetsSaveIt(String text) throws JobException {
    for (byte[] bytes : List.of(text.getBytes(UTF_8), text.getBytes(UTF_16LE))) {
      assertThat(cells(bytes)).containsExactly("T=1.5", "case=a b", "T=2", "case=");
    }
    assertThat(warnings).isEmpty();
  }

  @Test
  void quotesKeepBlanksSeparatorsAndLineEnds() throws JobException {
    assertThat(cells("\"T, K\";b\n\" x;\"\"y\"\"\n\";#1\n".getBytes(UTF_16)))
        .containsExactly("T, K= x;\"y\"\n", "b=#1");
  }

  @Test
  void bytesThatAreNotUtf8AreKept() throws JobException {
    assertThat(RawText.encode(cells("a\ncafé".getBytes(ISO_8859_1)).getFirst()))
        .isEqualTo("a=café".getBytes(ISO_8859_1));
  }

  @Test
  void aDecimalCommaIsKeptWithOneWarning() throws JobException {
    assertThat(cells("T;b\n1,5;2,5\n".getBytes(UTF_8))).containsExactly("T=1,5", "b=2,5");
    assertThat(warnings)
        .singleElement()
        .asString()
        .startsWith("t, line 2: '1,5' is passed on with");
  }

  @Test
  void theOneWordAmongNumbersIsKeptWithAWarning() throws JobException {
    assertThat(cells("T,b\nK,x\n1.5,y\n-2e3,3\n4,5\n".getBytes(UTF_8))).startsWith("T=K");
    assertThat(warnings)
        .containsExactly("t, line 2: 'K' is the only value of 'T' that is not a number");
  }

  static Stream<Arguments> refused() {
    return Stream.of(
        arguments("\n,,\n", "is empty"),
        arguments("a,b\n,\n", "has no row of values"),
        arguments("a,b,a\n1,2,3", "line 1: two columns have the name 'a'"),
        arguments("{a}\n1", "must be without braces"),
        arguments("a,b\n1,2\n\n3\n", "line 4: it has 1 cell, but the header has 2"),
        arguments("T\n1,5\n", "line 2: it has 2 cells, but the header has 1"),
        arguments("My sweep,\na,b\n1,2\n", "the first row must have the names"),
        arguments("a,b\n1,2\na,b\n3,4\n", "line 3: it repeats the header"),
        arguments("T, K;b\n1,5;2\n", "does not show whether commas, semicolons or tabs"),
        arguments("a,b\n1,\"2\n3,4\n", "is not valid CSV"),
        arguments("PK\3\4\24\0", "save the table as CSV"));
  }

  @Test
  @Tag("long")
  void oneRowOrValueTooManyIsRefused() {
    refused("a\n" + "1\n".repeat(1_000_001), "line 1000002: a table may have 1000000 rows");
    refused("a,b,c,d,e\n" + "1,,,,\n".repeat(800_001), "line 800002: a table may have");
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource
  void refused(String text, String error) {
    assertThatThrownBy(() -> cells(text.getBytes(UTF_8))).hasMessageContaining(error);
  }

  private List<String> cells(byte[] bytes) throws JobException {
    ValueTable table = ParameterTable.read("--params", "t", bytes, warnings::add);
    List<String> cells = new ArrayList<>();
    for (long row = 0; row < table.size(); row++) {
      for (int column = 0; column < table.names().size(); column++) {
        cells.add(table.names().get(column) + "=" + table.value(row, column));
      }
    }
    return cells;
  }
}
