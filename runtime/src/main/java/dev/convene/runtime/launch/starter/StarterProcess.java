package dev.convene.runtime.launch.starter;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.node.StderrTail;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Source;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.launch.link.ListenSettings;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.RecordCodec;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * One run of a starter's command. It writes the {@link ListenSettings} to the command's stdin,
 * looks for {@link NodeAddress} lines in its stdout, and keeps the end of its stderr.
 */
final class StarterProcess {
  private static final int MAX_LINE = 64 << 10;

  private final Processes.Child child;
  private final Consumer<NodeAddress> announced;
  private final Runnable stderrGrew;
  private final Map<StreamName, Source> open = new EnumMap<>(StreamName.class);
  private final StderrTail tail = new StderrTail();
  private String line = "";
  private boolean running = true;

  /** {@code stderrGrew} runs whenever {@link #stderrTail} may have changed. */
  StarterProcess(
      Processes.Program program,
      ListenSettings settings,
      Consumer<NodeAddress> announced,
      Runnable stderrGrew,
      Consumer<Exit> exited)
      throws JobException {
    this.announced = announced;
    this.stderrGrew = stderrGrew;
    var start =
        new Processes.StartOptions(
            -1, Map.of(), Processes.Input.PIPE, false, false, CpuSet.NONE, false);
    child =
        program.start(
            start,
            exit -> {
              finish();
              exited.accept(exit);
            });
    for (StreamName stream : StreamName.values()) {
      Source source = child.output(stream);
      open.put(stream, source);
      source.watch(() -> read(stream));
    }
    child
        .input()
        .write(RecordCodec.toLine(ListenSettings.class, settings).getBytes(UTF_8), taken -> {});
  }

  List<String> stderrTail() {
    return tail.lines();
  }

  boolean isRunning() {
    return running;
  }

  /** A Node that still waits for its parent exits when its stdin ends. */
  void closeStdin() {
    child.input().close();
  }

  void signal(Signal signal) {
    if (running) {
      child.signal(signal);
      // A process that is stopped, as for the terminal, would not act on the signal.
      child.signal(Signal.CONT);
    }
  }

  private void finish() {
    running = false;
    // The reads are bounded, since a process that the command left behind may still write.
    for (StreamName stream : StreamName.values()) {
      for (int reads = 0; reads < 32 && read(stream); reads++) {}
    }
    open.values().forEach(Source::close);
    open.clear();
    closeStdin();
    child.release();
  }

  /** Returns whether there may be more. */
  private boolean read(StreamName stream) {
    Source source = open.get(stream);
    byte[] bytes = source == null ? null : source.read();
    if (source != null && bytes == null) {
      open.remove(stream);
      source.close();
    } else if (bytes != null && stream == StreamName.STDERR) {
      tail.add(bytes);
      stderrGrew.run();
    } else if (bytes != null) {
      String[] lines = (line + RawText.decode(bytes)).split("\n", -1);
      line = lines[lines.length - 1].length() > MAX_LINE ? "" : lines[lines.length - 1];
      for (int i = 0; i < lines.length - 1; i++) {
        NodeAddress.in(lines[i]).ifPresent(announced);
      }
    }
    return bytes != null && bytes.length > 0;
  }
}
