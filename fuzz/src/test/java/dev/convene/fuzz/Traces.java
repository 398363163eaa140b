package dev.convene.fuzz;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.trace.TraceFolder;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The stored traces of real jobs, with damage. Logs are large and mostly empty, so an input only
 * says which trace, and then in fours: which file, where near a byte in use, and what to put there.
 */
final class Traces implements FuzzTarget {
  private static final Path STORED =
      Path.of("../trace/src/test/resources/dev/convene/trace/version1.zip");
  private static final List<String> JOBS =
      List.of("pattern", "jvm", "spawn", "variety", "polls", "stuck");

  private final Map<String, List<File>> traces = new HashMap<>();

  @SuppressWarnings("ArrayRecordComponent")
  private record File(String name, byte[] bytes, int[] places) {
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
      return new File(path.getFileName().toString(), bytes, places);
    }
  }

  @Override
  public List<byte[]> seeds() {
    return IntStream.range(0, JOBS.size())
        .mapToObj(job -> new byte[] {(byte) job, 0, 0, 100, 'x', 1, 0, 100, 'x'})
        .toList();
  }

  @Override
  public boolean read(byte[] input) throws IOException {
    ByteReader in = new ByteReader(input);
    List<File> files = stored(JOBS.get(input.length == 0 ? 0 : in.u8() % JOBS.size()));
    Map<String, byte[]> damaged = new TreeMap<>();
    files.forEach(file -> damaged.put(file.name, file.bytes.clone()));
    while (in.remaining() >= 4) {
      File file = files.get(in.u8() % files.size());
      damaged.get(file.name)[file.places[(int) in.unsigned(2) % file.places.length]] =
          (byte) in.u8();
    }

    TraceFolder folder = new TraceFolder(Files.createTempDirectory("trace"));
    try {
      Files.createDirectory(folder.logs());
      for (Map.Entry<String, byte[]> file : damaged.entrySet()) {
        Files.write(folder.logs().resolve(file.getKey()), file.getValue());
      }
      return analyzes(folder);
    } finally {
      try (Stream<Path> all = Files.walk(folder.path())) {
        all.toList().reversed().forEach(path -> path.toFile().delete());
      }
    }
  }

  private static boolean analyzes(TraceFolder folder) {
    try {
      folder.analyze(Duration.ZERO, Duration.ofDays(1));
      return true;
    } catch (IOException refusal) {
      return false;
    }
  }

  private List<File> stored(String job) throws IOException {
    if (!traces.containsKey(job)) {
      List<File> files = new ArrayList<>();
      try (FileSystem zip = FileSystems.newFileSystem(STORED);
          Stream<Path> paths = Files.list(zip.getPath(job, "logs"))) {
        for (Path path : paths.sorted().toList()) {
          files.add(File.of(path));
        }
      }
      traces.put(job, files);
    }
    return traces.get(job);
  }
}
