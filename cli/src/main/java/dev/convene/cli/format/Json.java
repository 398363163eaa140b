package dev.convene.cli.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.PrettyPrinter;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.job.JobException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes JSON objects, one to a line. */
public final class Json {
  private static final JsonFactory FACTORY = new JsonFactory();

  /** Stdout, for a generator. A write that fails has the {@link JobException} as its cause. */
  public static final OutputStream STDOUT =
      new OutputStream() {
        @Override
        public void write(int value) throws IOException {
          write(new byte[] {(byte) value});
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
          try {
            StandardStreams.print(Arrays.copyOfRange(bytes, offset, offset + length));
          } catch (JobException e) {
            throw new IOException(e);
          }
        }
      };

  /** Writes the fields of an object. */
  public interface Fields {
    void write(JsonGenerator json) throws IOException;
  }

  private Json() {}

  /** Writes an object and a newline to stdout, without holding all of it in memory. */
  public static void print(Fields fields) throws JobException {
    print(fields, null);
  }

  /** The same on many lines, for an object that people may edit. */
  public static void printIndented(Fields fields) throws JobException {
    Separators separators =
        Separators.createDefaultInstance().withObjectFieldValueSpacing(Separators.Spacing.AFTER);
    print(fields, new DefaultPrettyPrinter(separators).withArrayIndenter(new DefaultIndenter()));
  }

  private static void print(Fields fields, @Nullable PrettyPrinter layout) throws JobException {
    try {
      write(fields, STDOUT, layout);
    } catch (IOException e) {
      throw e.getCause() instanceof JobException cause ? cause : new JobException(e.toString());
    }
  }

  /** Appends an object and a newline. */
  public static void append(ByteWriter out, Fields fields) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      write(fields, bytes, null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    out.bytes(bytes.toByteArray());
  }

  private static void write(Fields fields, OutputStream out, @Nullable PrettyPrinter layout)
      throws IOException {
    try (JsonGenerator json = FACTORY.createGenerator(out).setPrettyPrinter(layout)) {
      json.writeStartObject();
      fields.write(json);
      json.writeEndObject();
      json.writeRaw('\n');
    }
  }

  /** Writes the fields of one object of a list. */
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

  /** Writes the field {@code text}, or {@code base64} if the bytes are not UTF-8. */
  public static void bytes(JsonGenerator json, byte[] bytes) throws IOException {
    String text = new String(bytes, UTF_8);
    // Decoding has replaced each stray byte with U+FFFD, which valid text may hold too.
    if (text.indexOf(0xfffd) >= 0 && !Arrays.equals(text.getBytes(UTF_8), bytes)) {
      json.writeBinaryField("base64", bytes);
    } else {
      json.writeStringField("text", text);
    }
  }

  public static void numbers(JsonGenerator json, String name, List<Integer> values)
      throws IOException {
    json.writeFieldName(name);
    json.writeArray(values.stream().mapToInt(value -> value).toArray(), 0, values.size());
  }
}
