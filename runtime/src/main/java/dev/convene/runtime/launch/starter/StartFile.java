package dev.convene.runtime.launch.starter;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.node.StderrTail;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.Workers;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.launch.link.ListenSettings;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.os.PrivateFile;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * Stands in for the streams of a command that does not carry them. It is a private file with a
 * random name, in a directory that the hosts share, and only its path goes on the command line.
 *
 * <p>The first line holds the {@link ListenSettings}. A Node that has no stdout either appends its
 * {@link NodeAddress}, or its error. The parent makes the file even for that answer, because NFS
 * remembers for many seconds that a name did not exist.
 *
 * <p>Invariants: the file is removed only after its creation has ended, and is read a last time
 * before that. Workers do all calls on it.
 */
final class StartFile {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(50);

  private enum State {
    CREATING,
    PRESENT,
    REMOVING,
    GONE
  }

  private final StarterContext context;
  private final Workers workers;
  private final PrivateFile file;
  private final Consumer<NodeAddress> announced;
  private final Runnable gone;
  private final StderrTail errors = new StderrTail();
  private State state = State.CREATING;
  private boolean wanted = true;
  private Clock.Timer poll = Clock.Timer.NONE;

  /** How many lines have been dealt with. */
  private int seen = 1;

  /** {@code gone} runs once, when the file has been removed or could not be made. */
  StartFile(StarterContext context, Consumer<NodeAddress> announced, Runnable gone) {
    this.context = context;
    this.announced = announced;
    this.gone = gone;
    workers = context.platform().workers();
    String name = ".convene-start-" + Long.toHexString(context.platform().random().getAsLong());
    file = new PrivateFile(context.sharedDirectory() + "/" + name);
  }

  String path() {
    return file.path();
  }

  boolean isCreating() {
    return state == State.CREATING;
  }

  boolean isGone() {
    return state == State.GONE;
  }

  /** The end of what the Node has written besides its address. */
  List<String> errors() {
    return errors.lines();
  }

  void create(Runnable created, Consumer<JobException> failed) {
    String settings = RecordCodec.toLine(ListenSettings.class, context.listenSettings());
    workers.run(
        () -> {
          file.create(settings);
          return true;
        },
        done -> {
          state = State.PRESENT;
          if (wanted) {
            created.run();
          } else {
            remove();
          }
        },
        cause -> {
          state = State.GONE;
          failed.accept(new JobException(cause.getMessage() + "; " + StarterContext.SHARED_HINT));
          gone.run();
        });
  }

  /** Looks for the Node's answer until the file is removed. */
  void watch() {
    if (state == State.PRESENT) {
      poll =
          context
              .platform()
              .clock()
              .after(POLL_INTERVAL, () -> workers.run(file::read, this::polled, cause -> watch()));
    }
  }

  void remove() {
    wanted = false;
    if (state == State.PRESENT) {
      state = State.REMOVING;
      poll.cancel();
      workers.run(this::readAndRemove, this::removed, cause -> removed(""));
    }
  }

  private String readAndRemove() throws JobException {
    try {
      return file.read();
    } finally {
      file.remove();
    }
  }

  private void polled(String text) {
    take(text);
    watch();
  }

  private void removed(String text) {
    take(text);
    state = State.GONE;
    gone.run();
  }

  private void take(String text) {
    String[] lines = text.split("\n", -1);
    // The last piece is not a whole line yet.
    while (seen < lines.length - 1) {
      String line = lines[seen++];
      NodeAddress.in(line)
          .ifPresentOrElse(announced, () -> errors.add(RawText.encode(line + "\n")));
    }
  }
}
