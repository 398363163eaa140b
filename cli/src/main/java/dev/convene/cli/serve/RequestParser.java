package dev.convene.cli.serve;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Stdin;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/** Parses one line into a request. It refuses what it does not know, and so ignores nothing. */
final class RequestParser {
  static final int MAX_INPUT = 256 << 10;
  static final int MAX_WORDS = 100_000;

  /** Every JSON library can hold a whole number up to this. */
  private static final long MAX_ID = (1L << 53) - 1;

  private static final int MAX_FIELDS = 32;
  private static final Pattern MARKER = Pattern.compile("[A-Za-z0-9_-]{8,64}");

  /** The factory would otherwise keep every field name that it has seen. */
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(8).build())
          .build();

  /** A value is a String, a Long, {@link Words}, or else the token that starts it. */
  private final Map<String, Object> fields = new LinkedHashMap<>();

  private record Words(List<String> list) {}

  private RequestParser() {}

  static Request parse(String line) {
    RequestParser parser = new RequestParser();
    try (JsonParser json = FACTORY.createParser(line)) {
      parser.readFields(json);
      return parser.request();
    } catch (JobException e) {
      return parser.bad(e.failure().message());
    } catch (StreamConstraintsException e) {
      return parser.bad("the line is nested more than 8 deep, or has a huge number or name");
    } catch (JsonProcessingException e) {
      return parser.bad("the line is not JSON: " + RawText.printable(e.getOriginalMessage()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Request bad(String reason) {
    return new Request.Bad(validId(), reason);
  }

  private void readFields(JsonParser json) throws IOException, JobException {
    if (json.nextToken() != JsonToken.START_OBJECT) {
      throw new JobException("a request must be a JSON object");
    }
    for (String name; (name = json.nextFieldName()) != null; ) {
      if (fields.putIfAbsent(name, readValue(json)) != null) {
        throw new JobException("the field " + RawText.quoted(name) + " is given twice");
      } else if (fields.size() > MAX_FIELDS) {
        throw new JobException("the request has more than " + MAX_FIELDS + " fields");
      }
    }
    if (json.nextToken() != null) {
      throw new JobException("a line may hold only one request");
    }
  }

  private static Object readValue(JsonParser json) throws IOException, JobException {
    JsonToken first = json.nextToken();
    if (first == JsonToken.VALUE_STRING) {
      return json.getText();
    } else if (first == JsonToken.VALUE_NUMBER_INT
        && json.getNumberType() != JsonParser.NumberType.BIG_INTEGER) {
      return json.getLongValue();
    } else if (first != JsonToken.START_ARRAY) {
      json.skipChildren();
      return first;
    }
    List<String> words = new ArrayList<>();
    boolean allStrings = true;
    while (json.nextToken() != JsonToken.END_ARRAY) {
      if (!json.hasToken(JsonToken.VALUE_STRING)) {
        allStrings = false;
        json.skipChildren();
      } else if (words.size() == MAX_WORDS) {
        throw new JobException("an array has more than the limit of " + MAX_WORDS + " words");
      } else {
        words.add(json.getText());
      }
    }
    return allStrings ? new Words(words) : first;
  }

  private Request request() throws JobException {
    String type = fields.get("type") instanceof String name ? name : "";
    return switch (type) {
      case "submit" -> {
        allow("id", "words", "command", "stdin", "marker");
        yield new Request.Submit(id(), words("words"), words("command"), stdin(), marker());
      }
      case "input" -> {
        allow("id", "text", "base64");
        yield new Request.Input(id(), piece());
      }
      case "cancel" -> {
        allow("id");
        yield new Request.Cancel(id());
      }
      case "status" -> {
        allow();
        yield new Request.Status();
      }
      default -> throw needs("type", "\"submit\", \"input\", \"cancel\" or \"status\"");
    };
  }

  private void allow(String... names) throws JobException {
    for (String name : fields.keySet()) {
      if (!name.equals("type") && !List.of(names).contains(name)) {
        throw new JobException(
            "the request " + fields.get("type") + " has no field " + RawText.quoted(name));
      }
    }
  }

  private OptionalLong validId() {
    return fields.get("id") instanceof Long id && id >= 0 && id <= MAX_ID
        ? OptionalLong.of(id)
        : OptionalLong.empty();
  }

  private long id() throws JobException {
    return validId().orElseThrow(() -> needs("id", "a whole number from 0 to " + MAX_ID));
  }

  private List<String> words(String name) throws JobException {
    if (!(fields.getOrDefault(name, new Words(List.of())) instanceof Words(List<String> words))) {
      throw needs(name, "an array of strings");
    }
    for (String word : words) {
      if (word.indexOf('\0') >= 0) {
        throw new JobException("a word cannot hold a NUL byte: " + RawText.quoted(word));
      }
      checkSurrogates(name, word);
    }
    return words;
  }

  private Stdin stdin() throws JobException {
    return switch (fields.get("stdin")) {
      case null -> Stdin.NONE;
      case String text when text.equals("all") -> Stdin.ALL;
      case Long rank when rank >= 0 && rank <= Integer.MAX_VALUE ->
          new Stdin(rank.intValue(), false);
      default -> throw needs("stdin", "a rank or \"all\"");
    };
  }

  private Optional<String> marker() throws JobException {
    return switch (fields.get("marker")) {
      case null -> Optional.empty();
      case String text when MARKER.matcher(text).matches() -> Optional.of(text);
      default -> throw needs("marker", "a string of 8 to 64 letters, digits, - and _");
    };
  }

  private byte[] piece() throws JobException {
    byte[] bytes;
    if (fields.get("text") instanceof String text && !fields.containsKey("base64")) {
      checkSurrogates("text", text);
      bytes = RawText.encode(text);
    } else if (fields.get("base64") instanceof String text && !fields.containsKey("text")) {
      try {
        bytes = Base64.getDecoder().decode(text);
      } catch (IllegalArgumentException e) {
        throw needs("base64", "in Base64, with no line breaks");
      }
    } else {
      throw new JobException("the request input needs one string, in 'text' or in 'base64'");
    }
    if (bytes.length > MAX_INPUT) {
      throw new JobException(
          "a piece of input is larger than the limit of " + (MAX_INPUT >> 10) + " KiB");
    }
    return bytes;
  }

  /** A lone surrogate that stands for no byte would become a question mark. */
  private static void checkSurrogates(String name, String text) throws JobException {
    for (int at = 0, point; at < text.length(); at += Character.charCount(point)) {
      point = text.codePointAt(at);
      if (Character.getType(point) == Character.SURROGATE && !RawText.isStrayByte(point)) {
        throw new JobException(
            "'%s' has the lone surrogate U+%X; only U+DC80 to U+DCFF stand for bytes"
                .formatted(name, point));
      }
    }
  }

  private static JobException needs(String name, String what) {
    return new JobException("'" + name + "' must be " + what);
  }
}
