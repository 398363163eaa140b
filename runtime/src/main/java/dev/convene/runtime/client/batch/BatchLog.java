package dev.convene.runtime.client.batch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.client.console.Timestamps;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.os.Invocation;
import java.io.BufferedReader;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The batch log, version 1, which docs/batch.md describes: one line of JSON for each attempt at a
 * job.
 *
 * <p>An entry is added in one write, after the attempt's output files are closed. If a kill cuts an
 * entry short, the reader skips it and the next entry starts on a new line. The file is not synced.
 */
public final class BatchLog implements AutoCloseable {
  private static final int VERSION = 1;
  private static final JsonFactory JSON = new JsonFactory();

  /** How {@link #write} begins each entry. */
  private static final String START = "{\"version\":" + VERSION + ",\"line\":";

  /** One attempt. {@code stdout} and {@code stderr} are its files, if they were kept. */
  record Entry(
      BatchJob job,
      Optional<String> name,
      int attempt,
      JobResult result,
      Duration time,
      Optional<String> stdout,
      Optional<String> stderr) {}

  private final String name;
  private final FileChannel file;
  private final PassedJobs passed;

  /** Whether the file ends in an unfinished line. */
  private boolean torn;

  private BatchLog(String name, FileChannel file, Sweep sweep) {
    passed = new PassedJobs(sweep);
    this.name = name;
    this.file = file;
  }

  /** Opens or creates the log, locks it, and reads which jobs of this sweep have passed. */
  public static BatchLog open(String name, Sweep sweep) throws JobException {
    return open(name, sweep, true);
  }

  /** Reads the log for a dry run, which neither makes nor locks it. Empty if there is none. */
  public static Optional<BatchLog> openToRead(String name, Sweep sweep) throws JobException {
    return Invocation.exists(name) ? Optional.of(open(name, sweep, false)) : Optional.empty();
  }

  private static BatchLog open(String name, Sweep sweep, boolean toWrite) throws JobException {
    try {
      Path path = Path.of(name);
      BatchLog log =
          new BatchLog(
              name,
              FileChannel.open(path, toWrite ? Set.of(CREATE, READ, WRITE) : Set.of(READ)),
              sweep);
      try {
        if (Files.isRegularFile(path)) {
          if (toWrite) {
            log.lock();
          }
          log.read();
        }
      } catch (IOException | JobException e) {
        log.close();
        throw e;
      }
      return log;
    } catch (IOException | InvalidPathException e) {
      throw new JobException(
          "cannot use the log " + RawText.quoted(name) + ": " + FileErrors.reason(e));
    }
  }

  String name() {
    return name;
  }

  public boolean hasPassed(BatchJob job) {
    return passed.contains(job);
  }

  void add(Entry entry) throws JobException {
    try {
      ByteBuffer bytes = ByteBuffer.wrap(encode(entry));
      torn = true;
      while (bytes.hasRemaining()) {
        file.write(bytes);
      }
      torn = false;
    } catch (IOException e) {
      throw new JobException(
          "cannot write to the log " + RawText.quoted(name) + ": " + FileErrors.reason(e));
    }
  }

  @Override
  public void close() throws JobException {
    try {
      file.close();
    } catch (IOException e) {
      throw new JobException(
          "cannot write to the log " + RawText.quoted(name) + ": " + FileErrors.reason(e));
    }
  }

  private byte[] encode(Entry entry) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (JsonGenerator json = JSON.createGenerator(bytes)) {
      json.writeRaw(torn ? "\n" : "");
      json.writeStartObject();
      write(entry, json);
      json.writeEndObject();
      json.writeRaw('\n');
    }
    return bytes.toByteArray();
  }

  private static void write(Entry entry, JsonGenerator json) throws IOException {
    List<String> words = entry.job().line().words();
    json.writeNumberField("version", VERSION);
    json.writeNumberField("line", entry.job().line().number());
    json.writeFieldName("words");
    json.writeArray(words.toArray(String[]::new), 0, words.size());
    Map<String, String> values = entry.job().combination().values();
    if (!values.isEmpty()) {
      json.writeObjectFieldStart("values");
      for (Map.Entry<String, String> value : values.entrySet()) {
        json.writeStringField(value.getKey(), value.getValue());
      }
      json.writeEndObject();
    }
    writeIfPresent("name", entry.name(), json);
    json.writeNumberField("occurrence", entry.job().occurrence());
    json.writeNumberField("attempt", entry.attempt());
    json.writeNumberField("status", entry.result().status());
    json.writeNumberField("seconds", BigDecimal.valueOf(entry.time().toMillis(), 3));
    json.writeStringField("time", Timestamps.now(ZoneOffset.UTC));
    writeIfPresent("message", entry.result().message(), json);
    writeIfPresent("stdout", entry.stdout(), json);
    writeIfPresent("stderr", entry.stderr(), json);
  }

  private static void writeIfPresent(String field, Optional<String> text, JsonGenerator json)
      throws IOException {
    if (text.isPresent()) {
      json.writeStringField(field, text.get());
    }
  }

  private void lock() throws JobException {
    try {
      if (file.tryLock() == null) {
        throw new JobException("another batch is using the log " + RawText.quoted(name));
      }
    } catch (IOException expected) {
      // Some cluster file systems have no locks, but a log must work there too.
    }
  }

  private void read() throws IOException, JobException {
    BufferedReader lines =
        new BufferedReader(new InputStreamReader(Channels.newInputStream(file), UTF_8));
    long number = 1;
    boolean hasEntry = false;
    for (String line = lines.readLine(); line != null; line = lines.readLine(), number++) {
      // A machine that crashes may leave zeros, and an editor a byte order mark.
      String text = line.replace("\0", "").replace("\uFEFF", "").strip();
      hasEntry |= readEntry(text, number);
      // Only torn entries can stand before the first whole one.
      if (!hasEntry && !START.startsWith(text) && !text.startsWith(START)) {
        throw new JobException(
            RawText.quoted(name) + " is not a batch's log, so nothing is added to it");
      }
    }
    ByteBuffer last = ByteBuffer.allocate(1);
    torn = file.size() > 0 && file.read(last, file.size() - 1) == 1 && last.get(0) != '\n';
  }

  /** Returns whether the line is a whole entry. */
  private boolean readEntry(String line, long number) throws JobException {
    Map<String, Long> numbers = new HashMap<>();
    Map<String, String> values = new HashMap<>();
    List<String> words = new ArrayList<>();
    try (JsonParser json = JSON.createParser(line)) {
      for (json.nextToken(); json.nextToken() == JsonToken.FIELD_NAME; json.skipChildren()) {
        String field = json.currentName();
        if (json.nextToken() == JsonToken.VALUE_NUMBER_INT) {
          numbers.put(field, json.getLongValue());
        }
        while (field.equals("words") && json.nextToken() == JsonToken.VALUE_STRING) {
          words.add(json.getText());
        }
        if (field.equals("values") && json.hasToken(JsonToken.START_OBJECT)) {
          for (; json.nextToken() == JsonToken.FIELD_NAME; json.skipChildren()) {
            json.nextToken();
            values.put(json.currentName(), json.getText());
          }
        }
      }
    } catch (IOException tornLine) {
      return false;
    }
    if (numbers.getOrDefault("version", 0L) > VERSION) {
      throw new JobException(
          RawText.printable(name)
              + ", line "
              + number
              + ": a later Convene wrote this, in version "
              + numbers.get("version")
              + " of the log");
    }
    boolean entry = numbers.containsKey("version") && !words.isEmpty();
    if (entry && numbers.getOrDefault("status", -1L) == 0) {
      passed.add(words, values, numbers.getOrDefault("occurrence", 1L));
    }
    return entry;
  }
}
