package dev.convene.cli.serve;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Stdin;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestReaderTest {
  private static final String STATUS = "{'type':'status'}";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          submit true | the line is not JSON
          {'type':'submit','id':1,'words':['a' | the line is not JSON
          [] | must be a JSON object
          {} | 'type' must be
          {'type':'status'} {} | only one request
          {'type':'status','type':'status'} | 'type' is given twice
          {'type':'status','id':1} | the request status has no field 'id'
          {'type':'submit','id':1,'ranks':2} | the request submit has no field 'ranks'
          {'type':'cancel','id':'1'} | 'id' must be a whole number
          {'type':'cancel','id':-1} | 'id' must be a whole number
          {'type':'cancel','id':1.0} | 'id' must be a whole number
          {'type':'cancel','id':9007199254740992} | 'id' must be a whole number
          {'type':'cancel','id':99999999999999999999} | 'id' must be a whole number
          {'type':'submit','id':1,'words':'-n 2 a'} | 'words' must be an array of strings
          {'type':'submit','id':1,'words':['-n',2]} | 'words' must be an array of strings
          {'type':'submit','id':1,'command':null} | 'command' must be an array of strings
          {'type':'submit','id':1,'words':[[[[[[[[]]]]]]]]} | nested more than 8 deep
          {'type':'submit','id':1,'words':['\\u0000']} | a NUL byte
          {'type':'submit','id':1,'words':['\\ud83d']} | the lone surrogate U+D83D
          {'type':'submit','id':1,'stdin':true} | 'stdin' must be a rank
          {'type':'submit','id':1,'marker':'short'} | 'marker' must be
          {'type':'input','id':1} | needs one string
          {'type':'input','id':1,'text':'','base64':''} | needs one string
          {'type':'input','id':1,'base64':'*'} | must be in Base64
          """)
  void aBadLineIsExplainedAndSpoilsNoOther(String line, String reason) throws IOException {
    assertRefused(line, reason);
  }

  @Test
  void limitsAreExact() throws IOException {
    String longest = STATUS + " ".repeat(RequestReader.MAX_LINE - STATUS.length());
    String input = "{'type':'input','id':1,'text':'%s'}";
    String words = "{'type':'submit','id':1,'words':[%s'']}";
    assertThat(
            read(
                longest
                    + "\n"
                    + input.formatted("a".repeat(RequestParser.MAX_INPUT))
                    + "\n"
                    + words.formatted("'',".repeat(RequestParser.MAX_WORDS - 1))
                    + "\n"))
        .hasExactlyElementsOfTypes(Request.Status.class, Request.Input.class, Request.Submit.class);
    assertRefused(
        IntStream.rangeClosed(0, 32).mapToObj(n -> "'" + n + "':0").collect(joining(",", "{", "}")),
        "more than 32 fields");
    assertRefused(longest + " ", "limit of 4 MiB");
    assertRefused(input.formatted("a".repeat(RequestParser.MAX_INPUT + 1)), "limit of 256 KiB");
    assertRefused(words.formatted("'',".repeat(RequestParser.MAX_WORDS)), "limit of 100000 words");
  }

  @Test
  void strayBytesSurviveAndBlankLinesAreSkipped() throws IOException {
    assertThat(read("\r\n \n{'type':'submit','id':0,'words':['\377','\\udcfe','\303\251']}\r\n"))
        .containsExactly(
            new Request.Submit(
                0, List.of("\udcff", "\udcfe", "é"), List.of(), Stdin.NONE, Optional.empty()));
  }

  @Test
  void aLastLineThatMayBeCutShortIsRefused() throws IOException {
    assertThat(read(STATUS))
        .containsExactly(new Request.Bad(OptionalLong.empty(), "the last line has no newline"));
  }

  private static void assertRefused(String line, String reason) throws IOException {
    List<Request> requests = read(line + "\n" + STATUS + "\n");
    assertThat(requests).hasExactlyElementsOfTypes(Request.Bad.class, Request.Status.class);
    assertThat(((Request.Bad) requests.getFirst()).reason()).contains(reason);
  }

  /** Each character is a byte, and an apostrophe stands for a quotation mark. */
  private static List<Request> read(String text) throws IOException {
    byte[] bytes = text.replace('\'', '"').getBytes(ISO_8859_1);
    RequestReader reader = new RequestReader(new ByteArrayInputStream(bytes));
    List<Request> requests = new ArrayList<>();
    for (Request request; (request = reader.next()) != null; ) {
      requests.add(request);
    }
    return requests;
  }
}
