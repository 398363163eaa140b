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
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The batch log, version 1, which docs/pools.md describes: one line of JSON for each attempt at a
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

  /** One attempt. {@code outputName} names its output, if that was kept. */
  record Entry(
      BatchJob job, int attempt, JobResult result, Duration time, Optional<String> outputName) {}

  private final String name;
  private final FileChannel file;
  private final Set<BatchJob.Key> passed = new HashSet<>();

  /** Whether the file ends in an unfinished line. */
  private boolean torn;

  private BatchLog(String name, FileChannel file) {
    this.name = name;
    this.file = file;
  }

  /** Opens or creates the log, locks it, and reads which jobs have passed. */
  public static BatchLog open(String name) throws JobException {
    try {
      Path path = Path.of(name);
      BatchLog log = new BatchLog(name, FileChannel.open(path, CREATE, READ, WRITE));
      try {
        if (Files.isRegularFile(path)) {
          log.lock();
          log.read();
        }
      } catch (IOException | JobException e) {
        log.close();
        throw e;
      }
      return log;
    } catch (IOException | InvalidPathException e) {
      throw new JobException(
          "cannot use the log " + RawText.quoted(name) + ": " + BatchScheduler.reason(e));
    }
  }

  String name() {
    return name;
  }

  boolean hasPassed(BatchJob job) {
    return passed.contains(job.key());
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
          "cannot write to the log " + RawText.quoted(name) + ": " + BatchScheduler.reason(e));
    }
  }

  @Override
  public void close() throws JobException {
    try {
      file.close();
    } catch (IOException e) {
      throw new JobException(
          "cannot write to the log " + RawText.quoted(name) + ": " + BatchScheduler.reason(e));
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
    json.writeNumberField("occurrence", entry.job().occurrence());
    json.writeNumberField("attempt", entry.attempt());
    json.writeNumberField("status", entry.result().status());
    json.writeNumberField("seconds", BigDecimal.valueOf(entry.time().toMillis(), 3));
    json.writeStringField("time", Timestamps.now(ZoneOffset.UTC));
    if (entry.result().failure().isPresent()) {
      json.writeStringField("message", entry.result().message().orElseThrow());
    }
    if (entry.outputName().isPresent()) {
      json.writeStringField("stdout", entry.outputName().get() + ".out");
      json.writeStringField("stderr", entry.outputName().get() + ".err");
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
    int number = 1;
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
  private boolean readEntry(String line, int number) throws JobException {
    Map<String, Integer> numbers = new HashMap<>();
    List<String> words = new ArrayList<>();
    try (JsonParser json = JSON.createParser(line)) {
      for (json.nextToken(); json.nextToken() == JsonToken.FIELD_NAME; json.skipChildren()) {
        String field = json.currentName();
        if (json.nextToken() == JsonToken.VALUE_NUMBER_INT) {
          numbers.put(field, json.getIntValue());
        }
        while (field.equals("words") && json.nextToken() == JsonToken.VALUE_STRING) {
          words.add(json.getText());
        }
      }
    } catch (IOException tornLine) {
      return false;
    }
    if (numbers.getOrDefault("version", VERSION) > VERSION) {
      throw new JobException(
          RawText.printable(name)
              + ", line "
              + number
              + ": a later Convene wrote this, in version "
              + numbers.get("version")
              + " of the log");
    }
    boolean entry = numbers.containsKey("version") && !words.isEmpty();
    if (entry && numbers.getOrDefault("status", -1) == 0) {
      passed.add(new BatchJob.Key(BatchJob.join(words), numbers.getOrDefault("occurrence", 1)));
    }
    return entry;
  }
}
