package dev.convene.fuzz;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.ranklog.log.LogChecksums;
import dev.convene.trace.TraceFolder;
import dev.convene.trace.model.JobManifest;
import dev.convene.trace.model.Trace;
import dev.convene.trace.replay.Replay;
import dev.convene.trace.replay.ReplayListener;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The stored traces of real jobs, with damage. Logs are large and mostly empty, so an input only
 * says which trace, whether its checksums are repaired, and then in fours: which file, where near a
 * byte in use, and what to put there.
 */
final class Traces implements FuzzTarget {
  private static final String STORED = "../trace/src/test/resources/dev/convene/trace/version";

  /** Each is a version and a job. */
  private static final List<String> JOBS =
      List.of(
          "1/pattern",
          "1/jvm",
          "1/spawn",
          "1/variety",
          "1/polls",
          "1/stuck",
          "2/pattern",
          "2/jvm",
          "2/polls",
          "2/stuck",
          "2/fortran",
          "2/sessions");

  /** Writing the reports takes most of the time, so other inputs are only read and replayed. */
  private static final int REPORT_EVERY = 7;

  private final Map<String, Unpacked> traces = new HashMap<>();

  /** A trace is unpacked once. An input changes some of its files, and then restores them. */
  private record Unpacked(TraceFolder folder, List<File> files) {
    List<Path> named(String suffix) {
      return files.stream()
          .map(File::path)
          .filter(path -> path.toString().endsWith(suffix))
          .toList();
    }
  }

  @SuppressWarnings("ArrayRecordComponent")
  private record File(Path path, byte[] bytes, int[] places) {
    static File of(Path path) throws IOException {
      byte[] bytes = Files.readAllBytes(path);
      int[] words =
          IntStream.range(0, bytes.length)
              .filter(at -> bytes[at] != 0)
              .map(at -> at / 16)
              .distinct()
              .toArray();
      int[] places =
          IntStream.of(words)
              .flatMap(word -> IntStream.range(16 * word, Math.min(16 * word + 16, bytes.length)))
              .toArray();
      return new File(path, bytes, places);
    }
  }

  @Override
  public List<byte[]> seeds() {
    return IntStream.range(0, JOBS.size())
        .mapToObj(job -> new byte[] {(byte) job, 1, 0, 0, 100, 'x'})
        .toList();
  }

  @Override
  public List<String> guides() {
    return List.of("ranklog.**", "trace.model.**", "trace.replay.**");
  }

  @Override
  public boolean read(byte[] input) throws IOException {
    if (input.length < 2) {
      return false;
    }
    ByteReader in = new ByteReader(input);
    Unpacked trace = unpacked(JOBS.get(in.u8() % JOBS.size()));
    boolean repairs = in.u8() != 0;
    Map<File, byte[]> damaged = new HashMap<>();
    while (in.remaining() >= 4) {
      File file = trace.files.get(in.u8() % trace.files.size());
      byte[] bytes = damaged.computeIfAbsent(file, _ -> file.bytes.clone());
      bytes[file.places[(int) in.unsigned(2) % file.places.length]] = (byte) in.u8();
    }
    try {
      for (Map.Entry<File, byte[]> file : damaged.entrySet()) {
        if (repairs) {
          LogChecksums.repair(file.getValue());
        }
        Scratch.write(file.getKey().path, file.getValue());
      }
      if (Arrays.hashCode(input) % REPORT_EVERY == 0) {
        trace.folder.analyze(Duration.ZERO, Duration.ofDays(1));
      } else {
        replay(trace);
      }
      return true;
    } catch (IOException refusal) {
      return false;
    } finally {
      for (File file : damaged.keySet()) {
        Scratch.write(file.path, file.bytes);
      }
    }
  }

  private static void replay(Unpacked trace) throws IOException {
    Path properties = trace.folder.logs().resolve("job.properties");
    Trace.analyze(
        trace.named(".log"),
        JobManifest.read(properties, trace.named(JobManifest.CLOCK_SUFFIX)),
        opened -> {
          new Replay(opened).run(new ReplayListener() {});
          return opened;
        });
  }

  private Unpacked unpacked(String job) throws IOException {
    if (!traces.containsKey(job)) {
      String[] names = job.split("/", 2);
      Unpacked trace = new Unpacked(new TraceFolder(Scratch.folder()), new ArrayList<>());
      Path logs = Files.createDirectory(trace.folder.logs());
      try (FileSystem zip = FileSystems.newFileSystem(Path.of(STORED + names[0] + ".zip"));
          Stream<Path> paths = Files.list(zip.getPath(names[1], "logs"))) {
        for (Path path : paths.sorted().toList()) {
          trace.files.add(File.of(Files.copy(path, logs.resolve(path.getFileName().toString()))));
        }
      }
      traces.put(job, trace);
    }
    return traces.get(job);
  }
}
