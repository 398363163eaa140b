package dev.convene.trace.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.SerializableString;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.io.CharacterEscapes;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Creates the Jackson generators for the three result files.
 *
 * <p>Strings are written in ASCII, with {@code <}, {@code >} and {@code &} escaped. So text from
 * the traced program cannot end the script element that holds the page's data.
 */
final class JsonGenerators {
  private static final JsonFactory FACTORY =
      new JsonFactoryBuilder()
          .characterEscapes(new HtmlEscapes())
          .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
          .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
          .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
          .build();

  private JsonGenerators() {}

  /** Closing the generator flushes it, and leaves the stream open. */
  static JsonGenerator create(OutputStream out) throws IOException {
    return FACTORY.createGenerator(out);
  }

  /** A string as JSON, with its quotes. */
  static String quoted(String text) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try (JsonGenerator json = create(out)) {
      json.writeString(text);
    }
    return out.toString(UTF_8);
  }

  /** Adds numbers to the open array. */
  static void writeNumbers(JsonGenerator json, long... values) throws IOException {
    for (long value : values) {
      json.writeNumber(value);
    }
  }

  static void writeStringArray(JsonGenerator json, List<String> texts) throws IOException {
    json.writeArray(texts.toArray(String[]::new), 0, texts.size());
  }

  private static final class HtmlEscapes extends CharacterEscapes {
    private static final long serialVersionUID = 1;

    private final int[] codes = standardAsciiEscapesForJSON();

    HtmlEscapes() {
      codes['<'] = ESCAPE_STANDARD;
      codes['>'] = ESCAPE_STANDARD;
      codes['&'] = ESCAPE_STANDARD;
    }

    @Override
    public int[] getEscapeCodesForAscii() {
      return codes;
    }

    @Override
    public @Nullable SerializableString getEscapeSequence(int character) {
      return null;
    }
  }
}
