package dev.convene.cli.format;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** Writes JSON objects, one to a line. */
public final class Json {
  private static final JsonFactory FACTORY = new JsonFactory();

  /** The fields of an object. */
  public interface Fields {
    void write(JsonGenerator json) throws IOException;
  }

  private Json() {}

  public static byte[] line(Fields fields) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator json = generator(bytes)) {
      json.writeStartObject();
      fields.write(json);
      json.writeEndObject();
      json.writeRaw('\n');
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  static JsonGenerator generator(ByteArrayOutputStream bytes) throws IOException {
    return FACTORY.createGenerator(bytes);
  }

  public static JsonParser parser(String text) throws IOException {
    return FACTORY.createParser(text);
  }

  /** The fields of one object of a list. */
  public interface Each<T> {
    void write(T item) throws IOException;
  }

  public static <T> void objects(JsonGenerator json, String name, List<T> items, Each<T> fields)
      throws IOException {
    json.writeArrayFieldStart(name);
    for (T item : items) {
      json.writeStartObject();
      fields.write(item);
      json.writeEndObject();
    }
    json.writeEndArray();
  }

  public static void strings(JsonGenerator json, String name, List<String> values)
      throws IOException {
    json.writeFieldName(name);
    json.writeArray(values.toArray(String[]::new), 0, values.size());
  }

  public static void numbers(JsonGenerator json, String name, List<Integer> values)
      throws IOException {
    json.writeFieldName(name);
    json.writeArray(values.stream().mapToInt(value -> value).toArray(), 0, values.size());
  }
}
