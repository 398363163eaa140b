package dev.convene.runtime.client.console;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.BlockingOutput;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The files that hold one job's output. At most {@link #MAX_OPEN} have a file descriptor at a time,
 * however many ranks there are: the least recently used one is closed, and later reopened to
 * append. Each job has its own writer, so a file that hangs holds up no other job.
 */
final class OutputFiles {
  private static final int MAX_OPEN = 8;

  final OutputWriter writer = new OutputWriter();
  private final int mode;
  private final boolean keepsEmpty;
  private final OutputWriter.Completion reportFailure;
  private final Map<String, OutputFile> files = new ConcurrentHashMap<>();

  private final Set<String> created = ConcurrentHashMap.newKeySet();

  // This belongs to the writer's thread.
  private final SequencedMap<String, BlockingOutput> open = new LinkedHashMap<>(16, 0.75f, true);

  OutputFiles(int mode, boolean keepsEmpty, OutputWriter.Completion reportFailure) {
    this.mode = mode;
    this.keepsEmpty = keepsEmpty;
    this.reportFailure = reportFailure;
  }

  /** The file with this path. The first call drops what an earlier job has left there. */
  OutputFile file(String path) {
    return files.computeIfAbsent(
        path,
        name -> {
          OutputFile file = new OutputFile(writer, bytes -> write(path, bytes), false);
          file.write(out -> {}, reportFailure);
          return file;
        });
  }

  boolean keeps(String path) {
    return keepsEmpty || created.contains(path);
  }

  /** Closes the files after all earlier writes. */
  void close(OutputWriter.Completion completion) {
    if (files.isEmpty()) {
      completion.onDone().run();
    } else {
      writer.write(nothing -> closeDownTo(0), out -> {}, completion);
    }
  }

  private void write(String path, ByteBuffer bytes) throws JobException {
    if (!open.containsKey(path)) {
      closeDownTo(MAX_OPEN - 1);
    }
    writer.turnTo(RawText.quoted(path));
    try {
      if (bytes.hasRemaining() || keeps(path) || !BlockingOutput.removeRegular(path)) {
        descriptor(path).write(bytes);
      }
    } finally {
      // The job has ended without this file, so nothing else will close it.
      closeDownTo(writer.abandonedAt().isPresent() ? 0 : MAX_OPEN);
    }
  }

  private BlockingOutput descriptor(String path) throws JobException {
    BlockingOutput output = open.get(path);
    if (output == null) {
      output = BlockingOutput.open(path, created.add(path), mode);
      open.put(path, output);
    }
    return output;
  }

  private void closeDownTo(int count) throws JobException {
    while (open.size() > count) {
      writer.turnTo(RawText.quoted(open.firstEntry().getKey()));
      open.pollFirstEntry().getValue().close();
    }
  }
}
