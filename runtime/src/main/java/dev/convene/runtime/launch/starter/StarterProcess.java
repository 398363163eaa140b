package dev.convene.runtime.launch.starter;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.node.StderrTail;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Sink;
import dev.convene.runtime.core.platform.Source;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.launch.link.NodeAddress;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One run of a starter's command. It looks for {@link NodeAddress} lines in the command's stdout,
 * and keeps the end of its stderr.
 */
final class StarterProcess implements Processes.Observer {
  private static final int MAX_LINE = 64 << 10;

  /** Is told what becomes of the command. */
  interface Owner {
    void announced(NodeAddress address);

    /** The command has added this text to its stderr. */
    void stderrGrew(String text);

    void exited(Exit exit);

    /** The command could not be started. */
    void notStarted(JobException cause);
  }

  private final Owner owner;
  private final Processes.Program program;
  private final Processes.Start start;
  private final Map<StreamName, Source> open = new EnumMap<>(StreamName.class);
  private final StderrTail tail = new StderrTail();

  /** What is to be done to the process once its start has ended. */
  private final List<Consumer<Processes.Child>> deferred = new ArrayList<>();

  private Processes.@Nullable Child child;
  private String line = "";
  private boolean running = true;

  /** {@code input} gets the command's stdin once it has started. */
  StarterProcess(Processes.Program program, Consumer<Sink> input, Owner owner) {
    this.owner = owner;
    this.program = program;
    whenStarted(process -> input.accept(process.input()));
    start = program.start(Processes.StartOptions.ofCommand(), this);
  }

  @Override
  public void started(Processes.Child process) {
    child = process;
    for (StreamName stream : StreamName.values()) {
      Source source = process.output(stream);
      open.put(stream, source);
      source.watch(() -> read(stream));
    }
    deferred.forEach(action -> action.accept(process));
  }

  @Override
  public void failed(JobException cause) {
    running = false;
    owner.notStarted(cause);
  }

  @Override
  public void exited(Exit exit) {
    finish();
    owner.exited(exit);
  }

  List<String> stderrTail() {
    return tail.lines();
  }

  /** Whether its exec has not ended yet. */
  boolean isStarting() {
    return running && child == null;
  }

  String path() {
    return program.path();
  }

  boolean isRunning() {
    return running;
  }

  /** A Node that still waits for its parent exits when its stdin ends. */
  void closeStdin() {
    whenStarted(process -> process.input().close());
  }

  void signal(Signal signal) {
    if (running) {
      // Every signal here ends the command, and a stalled exec must not delay that.
      start.kill();
      whenStarted(process -> process.signal(signal));
      // A process that is stopped, as for the terminal, would not act on the signal.
      whenStarted(process -> process.signal(Signal.CONT));
    }
  }

  private void whenStarted(Consumer<Processes.Child> action) {
    if (child == null) {
      deferred.add(action);
    } else {
      action.accept(child);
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
    whenStarted(Processes.Child::release);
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
      owner.stderrGrew(RawText.decode(bytes));
    } else if (bytes != null) {
      String[] lines = (line + RawText.decode(bytes)).split("\n", -1);
      line = lines[lines.length - 1].length() > MAX_LINE ? "" : lines[lines.length - 1];
      for (int i = 0; i < lines.length - 1; i++) {
        NodeAddress.in(lines[i]).ifPresent(owner::announced);
      }
    }
    return bytes != null && bytes.length > 0;
  }
}
