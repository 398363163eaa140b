package dev.convene.runtime.core.node;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Processes;
import dev.convene.runtime.core.platform.Source;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * An idle shell that is a child of the Node, in its own process group, as each rank is. A signal
 * that has reached it has reached the ranks too.
 *
 * <p>The shell prints one character for each signal that it gets, and answers each line of its
 * stdin with a newline. A shell runs its traps before its next command, so the answer comes after
 * the characters of all earlier signals.
 */
final class SignalWitness implements Processes.Observer {
  private static final byte[] QUESTION = {'\n'};

  /** The character of a signal is this one plus the signal's number. */
  private static final char BASE = '@';

  private record Question(Signal signal, Consumer<Boolean> answer) {}

  private final Deque<Question> questions = new ArrayDeque<>();
  private final BitSet seen = new BitSet();
  private Processes.@Nullable Child shell;
  private boolean closed;

  /** If the shell cannot be started, it has seen no signal. */
  void start(Platform platform, List<Signal> signals) {
    StringBuilder script = new StringBuilder();
    for (Signal signal : signals) {
      String octal = Integer.toOctalString(BASE + signal.number());
      script.append("trap 'printf \"\\" + octal + "\"' " + signal.number() + "; ");
    }
    script.append("while :; do read -r _ && echo; done");
    List<String> command = List.of("/bin/sh", "-c", script.toString(), "convene-signal-witness");
    var spec = new Processes.ProgramSpec(command, Map.of(), "/", List.of(), Limits.NONE);
    var options = Processes.StartOptions.ofCommand();
    platform
        .workers()
        .run(
            () -> platform.processes().prepare(spec),
            program -> program.start(options, this),
            this::failed);
  }

  /** Ends the shell. */
  void close() {
    closed = true;
    if (shell != null) {
      shell.signal(Signal.KILL);
    }
  }

  /** Tells whether the signal has come since it was last asked for. Answers keep their order. */
  void hasSeen(Signal signal, Consumer<Boolean> answer) {
    questions.add(new Question(signal, answer));
    if (questions.size() == 1) {
      ask();
    }
  }

  @Override
  public void started(Processes.Child child) {
    shell = child;
    child.output(StreamName.STDERR).close();
    Source output = child.output(StreamName.STDOUT);
    output.watch(() -> read(output));
    if (closed) {
      close();
    }
  }

  @Override
  public void failed(JobException cause) {}

  /** A signal that comes before the traps are set kills the shell. */
  @Override
  public void exited(Exit exit) {
    seen.set(exit.signal());
    if (shell != null) {
      shell.input().close();
      shell.release();
      shell = null;
    }
    if (!questions.isEmpty()) {
      answer();
    }
  }

  private void ask() {
    if (shell == null) {
      answer();
    } else {
      shell.input().write(QUESTION, _ -> {});
    }
  }

  private void read(Source output) {
    byte[] bytes = output.read();
    if (bytes == null) {
      output.close();
      return;
    }
    for (char next : new String(bytes, US_ASCII).toCharArray()) {
      if (next > BASE) {
        seen.set(next - BASE);
      } else if (!questions.isEmpty()) {
        answer();
      }
    }
  }

  private void answer() {
    Question question = questions.remove();
    int number = question.signal().number();
    boolean hasCome = seen.get(number);
    // A later question for the same signal may be about a second one that the shell has merged.
    seen.set(number, hasCome && questions.stream().anyMatch(q -> q.signal() == question.signal()));
    question.answer().accept(hasCome);
    if (!questions.isEmpty()) {
      ask();
    }
  }
}
