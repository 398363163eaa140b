package dev.convene.runtime.client.console;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.BlockingOutput;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The files that hold one job's output. At most {@link #MAX_OPEN} have a file descriptor at a time,
 * however many ranks there are: the least recently used one is closed, and later reopened to
 * append.
 */
final class OutputFiles {
  private static final int MAX_OPEN = 8;

  private final OutputWriter writer;
  private final int mode;
  private final OutputWriter.Completion reportFailure;
  private final Map<String, OutputFile> files = new ConcurrentHashMap<>();

  // These belong to the writer's thread.
  private final SequencedMap<String, BlockingOutput> open = new LinkedHashMap<>(16, 0.75f, true);
  private final Set<String> created = new HashSet<>();

  OutputFiles(OutputWriter writer, int mode, OutputWriter.Completion reportFailure) {
    this.writer = writer;
    this.mode = mode;
    this.reportFailure = reportFailure;
  }

  /** The file with this path. The first call creates or truncates it. */
  OutputFile file(String path) {
    return files.computeIfAbsent(
        path,
        name -> {
          OutputFile file = new OutputFile(writer, bytes -> descriptor(path).write(bytes), false);
          file.write(out -> {}, reportFailure);
          return file;
        });
  }

  /** Closes the files after all earlier writes. */
  void close(OutputWriter.Completion completion) {
    if (files.isEmpty()) {
      completion.onDone().run();
    } else {
      writer.write(nothing -> closeDownTo(0), out -> {}, completion);
    }
  }

  private BlockingOutput descriptor(String path) throws JobException {
    BlockingOutput output = open.get(path);
    if (output == null) {
      closeDownTo(MAX_OPEN - 1);
      output = BlockingOutput.open(path, created.add(path), mode);
      open.put(path, output);
    }
    return output;
  }

  private void closeDownTo(int count) throws JobException {
    while (open.size() > count) {
      open.pollFirstEntry().getValue().close();
    }
  }
}
