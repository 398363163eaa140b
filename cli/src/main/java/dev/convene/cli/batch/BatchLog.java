package dev.convene.cli.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.format.Json;
import dev.convene.runtime.client.console.Timestamps;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A JSON line for each attempt at a job, added in one write when the attempt's output is safe. A
 * line that a kill has torn is passed over, and the next one starts afresh.
 */
final class BatchLog implements AutoCloseable {
  private static final int VERSION = 1;

  /** How {@link #write} begins each entry. */
  private static final String START = "{\"version\":" + VERSION + ",\"line\":";

  /** One attempt. {@code stem} names its output, if that was kept. */
  record Entry(BatchJob job, int attempt, JobResult result, Duration time, Optional<String> stem) {}

  private final String name;
  private final FileChannel file;
  private final Set<BatchJob.Key> passed = new HashSet<>();
  private boolean torn;

  private BatchLog(String name, FileChannel file) {
    this.name = name;
    this.file = file;
  }

  static BatchLog open(String name) throws JobException {
    try {
      BatchLog log =
          new BatchLog(
              name,
              FileChannel.open(
                  Path.of(name),
                  StandardOpenOption.CREATE,
                  StandardOpenOption.READ,
                  StandardOpenOption.WRITE));
      try {
        if (Files.isRegularFile(Path.of(name))) {
          log.lock();
          log.read();
        }
      } catch (IOException | JobException e) {
        log.close();
        throw e;
      }
      return log;
    } catch (IOException | InvalidPathException e) {
      throw new JobException("cannot use the log " + RawText.quoted(name) + ": " + reason(e));
    }
  }

  boolean hasPassed(BatchJob job) {
    return passed.contains(job.key());
  }

  void add(Entry entry) throws JobException {
    byte[] line = Json.line(json -> write(entry, json));
    ByteBuffer bytes =
        ByteBuffer.wrap(torn ? new ByteWriter().u8('\n').bytes(line).toArray() : line);
    try {
      torn = true;
      while (bytes.hasRemaining()) {
        file.write(bytes);
      }
      torn = false;
    } catch (IOException e) {
      throw new JobException("cannot write to the log " + RawText.quoted(name) + ": " + reason(e));
    }
  }

  @Override
  public void close() throws JobException {
    try {
      file.close();
    } catch (IOException e) {
      throw new JobException("cannot write to the log " + RawText.quoted(name) + ": " + reason(e));
    }
  }

  private static void write(Entry entry, JsonGenerator json) throws IOException {
    json.writeNumberField("version", VERSION);
    json.writeNumberField("line", entry.job().line().number());
    Json.strings(json, "words", entry.job().line().words());
    json.writeNumberField("occurrence", entry.job().occurrence());
    json.writeNumberField("attempt", entry.attempt());
    json.writeNumberField("status", entry.result().status());
    json.writeNumberField("seconds", BigDecimal.valueOf(entry.time().toMillis(), 3));
    json.writeStringField("time", Timestamps.format(OffsetDateTime.now(ZoneOffset.UTC)));
    if (entry.result().failure().isPresent()) {
      json.writeStringField("message", entry.result().failure().get().message());
    }
    if (entry.stem().isPresent()) {
      json.writeStringField("stdout", entry.stem().get() + ".out");
      json.writeStringField("stderr", entry.stem().get() + ".err");
    }
  }

  private void lock() throws JobException {
    try {
      if (file.tryLock() == null) {
        throw new JobException("another batch is using the log " + RawText.quoted(name));
      }
    } catch (IOException expected) {
      // Some cluster file systems have no locks, and must still have logs.
    }
  }

  private void read() throws IOException, JobException {
    BufferedReader lines =
        new BufferedReader(new InputStreamReader(Channels.newInputStream(file), UTF_8));
    int number = 1;
    boolean known = false;
    for (String line = lines.readLine(); line != null; line = lines.readLine(), number++) {
      // A machine that crashes may leave zeros, and an editor a byte order mark.
      String text = line.replace("\0", "").replace("\uFEFF", "").strip();
      known |= take(text, number);
      // Only torn entries can stand before the first whole one.
      if (!known && !START.startsWith(text) && !text.startsWith(START)) {
        throw new JobException(
            RawText.quoted(name) + " is not a batch's log, so nothing is added to it");
      }
    }
    ByteBuffer last = ByteBuffer.allocate(1);
    torn = file.size() > 0 && file.read(last, file.size() - 1) == 1 && last.get(0) != '\n';
  }

  /** Returns whether the line is a whole entry. */
  private boolean take(String line, int number) throws JobException {
    Map<String, Integer> numbers = new HashMap<>();
    List<String> words = new ArrayList<>();
    try (JsonParser json = Json.parser(line)) {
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

  static String reason(Exception e) {
    return switch (e) {
      case NoSuchFileException _ -> "its folder does not exist";
      case FileAlreadyExistsException _ -> "it is not a folder";
      case AccessDeniedException _ -> "permission denied";
      case FileSystemException known -> String.valueOf(known.getReason()).toLowerCase(Locale.ROOT);
      default -> String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT);
    };
  }
}
