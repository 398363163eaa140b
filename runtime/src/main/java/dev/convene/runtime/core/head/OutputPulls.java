package dev.convene.runtime.core.head;

import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDERR_CHANNEL;
import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDOUT_CHANNEL;
import static java.util.Objects.requireNonNull;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Published;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.IoForwarding;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.OutputWindow;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.StreamName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The output that ranks pull, until their Nodes ask for it. A pull follows its jobs as a tool does,
 * through their {@link JobInspector}s: it never slows them, and misses output if it falls behind.
 */
final class OutputPulls {
  /**
   * A longer line is cut into pieces of this size, and a batch ends with the piece that fills it.
   */
  private static final int BATCH = 128 << 10;

  private record Key(int node, int number) {}

  private record Piece(Published output, int weight, Runnable consumed) {}

  private final Head head;
  private final Map<Key, Pull> pulls = new HashMap<>();

  OutputPulls(Head head) {
    this.head = head;
  }

  /** A rank may pull from its own family, and a debugger's daemon from its target too. */
  Status start(RunningJob asker, Message.RequestToHead request, HeadRequest.StartPull asked) {
    Set<RunningJob> jobs = new LinkedHashSet<>();
    try {
      for (Target target : Target.of(head, asked.sources())) {
        jobs.add(head.job(target.job().name()).orElseThrow());
      }
    } catch (JobException noSuchRank) {
      return Status.NOT_FOUND;
    }
    for (RunningJob job : jobs) {
      if (!asker.mayWatch(job)) {
        return Status.NO_PERMISSION;
      }
    }
    if (asker.isRunning()) {
      Pull pull = new Pull(asker, request.asker().rank(), asked);
      pulls.put(new Key(request.node(), asked.number()), pull);
      jobs.forEach(pull::follow);
    }
    return Status.SUCCESS;
  }

  void read(int node, int number, Consumer<HeadRequest.Reply> answer) {
    Pull pull = pulls.get(new Key(node, number));
    if (pull != null) {
      pull.reader = answer;
      pull.send();
    }
  }

  void end(int node, int number) {
    Pull pull = pulls.remove(new Key(node, number));
    if (pull != null) {
      pull.close();
    }
  }

  /** Ends a job's pulls, which a host that was lost has not done. */
  void ranksEnded(RunningJob job) {
    for (Key key : List.copyOf(pulls.keySet())) {
      if (requireNonNull(pulls.get(key)).asker.equals(job)) {
        end(key.node(), key.number());
      }
    }
  }

  private final class Pull {
    private final RunningJob asker;
    private final int rank;
    private final IoForwarding.Pull wanted;
    private final Deque<Piece> unread = new ArrayDeque<>();
    private final List<Runnable> unfollow = new ArrayList<>();

    /** Counts the unread output once a job has ended, and its inspector no longer does. */
    private final MemoryBudget.Account leftOver = head.config().memory().outputAccount();

    private @Nullable Consumer<HeadRequest.Reply> reader;
    private boolean missing;

    Pull(RunningJob asker, int rank, HeadRequest.StartPull asked) {
      this.asker = asker;
      this.rank = rank;
      wanted = new IoForwarding.Pull(asked.sources(), asked.channels(), asked.number());
    }

    void follow(RunningJob job) {
      String name = job.launch().name();
      JobObserver observer =
          new JobObserver() {
            @Override
            public void output(Output output, Runnable consumed) {
              add(new Proc(name, output.rank()), output, consumed);
            }

            @Override
            public void notice(String text) {
              reportMissing();
            }
          };
      unfollow.add(job.inspector().follow(observer, _ -> keepOutputOf(name)));
    }

    void close() {
      unfollow.forEach(Runnable::run);
      leftOver.close();
    }

    private void add(Proc source, Output output, Runnable consumed) {
      int channel =
          output.stream() == StreamName.STDOUT ? PMIX_FWD_STDOUT_CHANNEL : PMIX_FWD_STDERR_CHANNEL;
      byte[] bytes = output.bytes();
      if (bytes.length == 0 || !wanted.matches(source, channel)) {
        consumed.run();
        return;
      }
      for (int from = 0; from < bytes.length; from += BATCH) {
        int to = Math.min(from + BATCH, bytes.length);
        Output part =
            new Output(output.rank(), output.stream(), Arrays.copyOfRange(bytes, from, to));
        unread.add(
            new Piece(
                HeadRequest.ReadPull.piece(source, channel, part.bytes()),
                OutputWindow.weight(part),
                to == bytes.length ? consumed : () -> {}));
      }
      send();
    }

    private void send() {
      Consumer<HeadRequest.Reply> answer = reader;
      if (answer == null || unread.isEmpty()) {
        return;
      }
      List<Published> batch = new ArrayList<>();
      for (int weight = 0; weight < BATCH && !unread.isEmpty(); ) {
        Piece piece = unread.remove();
        batch.add(piece.output());
        weight += piece.weight();
        piece.consumed().run();
      }
      if (unread.isEmpty()) {
        leftOver.give(leftOver.held());
      }
      reader = null;
      answer.accept(new HeadRequest.Reply(Status.SUCCESS, batch));
    }

    private void keepOutputOf(String job) {
      for (Piece piece : unread) {
        leftOver.take(piece.output().owner().job().equals(job) ? piece.weight() : 0);
      }
    }

    private void reportMissing() {
      if (!missing) {
        missing = true;
        asker
            .family()
            .observer()
            .notice(
                "rank "
                    + rank
                    + " misses some of the output that it pulls, since it reads too slowly");
      }
    }
  }
}
