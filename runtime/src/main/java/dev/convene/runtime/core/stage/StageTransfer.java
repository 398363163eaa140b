package dev.convene.runtime.core.stage;

import dev.convene.runtime.core.FileCalls;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.options.Staging;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One Node's part in the staging of one job.
 *
 * <ol>
 *   <li>The root's {@link StageSender} reads the files into {@code StagePiece}s.
 *   <li>A Node passes each piece on to the children that have ranks at or under them, so the piece
 *       crosses each link once. If it has ranks itself, it writes the piece to its {@link
 *       StageFolder}.
 *   <li>When the piece is written here and under all those children, {@code StageCredit} goes up.
 *       At the root, that lets the sender read one more.
 *   <li>A host starts its ranks as soon as it has written the last piece.
 * </ol>
 *
 * <p>Caveats: the slowest host sets the pace for all. After a failure no more credit comes, and the
 * Head's {@code Stop} ends the transfer on the other hosts.
 */
public final class StageTransfer {
  /** The job on this Node. */
  public interface Owner {
    /** Sends a piece to the children that have ranks at or under them. */
    void forward(Message.StagePiece piece);

    void confirm(Message.StageCredit credit);

    void notice(NoticeLevel level, String text);

    /** The root cannot read what is to be staged. */
    void failed(Failure failure);
  }

  private final int job;
  private final int self;
  private final Clock clock;
  private final FileCalls fileCalls;
  private final Owner owner;
  private final StageFolder folder;
  private final @Nullable StageSender sender;
  private final MemoryBudget.Account memory;

  /** How many pieces each child has confirmed, and this Node itself if it has ranks. */
  private final Map<Integer, Long> written = new HashMap<>();

  private long confirmed;
  private @Nullable Waiter waiter;
  private boolean stopped;

  private record Waiter(Runnable done, Consumer<JobException> failed) {}

  /** {@code sources} are the children to send to, and {@code self} if this Node has ranks. */
  public StageTransfer(
      Message.Launch launch,
      int self,
      Set<Integer> sources,
      Platform platform,
      FileCalls fileCalls,
      Owner owner) {
    this.self = self;
    this.fileCalls = fileCalls;
    this.owner = owner;
    job = launch.job();
    clock = platform.clock();
    memory = platform.memory().account();
    sources.forEach(source -> written.put(source, 0L));
    folder =
        new StageFolder(
            platform.storage().fileTree(),
            Staging.of(launch.spec()).orElseThrow(),
            launch.parent().isPresent());
    sender = self == Tree.ROOT ? new StageSender(launch, platform, this::receive, owner) : null;
  }

  public StageFolder folder() {
    return folder;
  }

  /**
   * Runs one of the two when this host's copy is whole, or never will be. Call it before the first
   * piece comes. Without this call, no copy is made here.
   */
  public void whenCopied(Runnable done, Consumer<JobException> failed) {
    waiter = new Waiter(done, failed);
  }

  public void receive(Message.StagePiece piece) {
    if (stopped) {
      return;
    }
    owner.forward(piece);
    if (sender == null) {
      memory.take(StageReader.PIECE);
    }
    if (waiter != null) {
      fileCalls.run(
          "to stage it",
          () -> folder.write(piece.parts()),
          whole -> wrote(whole, piece.last()),
          cause -> fail(explain(cause, "; --stage-dir names another place")));
    }
  }

  /** A source has written one more piece. */
  public void credit(int source) {
    if (stopped) {
      return;
    }
    written.merge(source, 1L, Long::sum);
    if (Collections.min(written.values()) > confirmed) {
      confirmed++;
      if (sender != null) {
        sender.confirmed();
      } else {
        memory.give(StageReader.PIECE);
        owner.confirm(new Message.StageCredit(job));
      }
    }
  }

  /** The job is ending. It is harmless to call this twice. */
  public void stop() {
    stopped = true;
    memory.close();
    if (sender != null) {
      sender.stop();
    }
    if (waiter != null) {
      clock.soon(() -> fail(new JobException("the job has ended before its files were staged")));
    }
  }

  static JobException explain(JobException cause, String advice) {
    Failure failure = cause.failure();
    return new JobException(failure.status(), "staging failed: " + failure.message() + advice);
  }

  private void wrote(boolean whole, boolean last) {
    Waiter waiting = waiter;
    if (whole && waiting != null && !stopped) {
      credit(self);
      if (last) {
        waiter = null;
        waiting.done.run();
      }
    }
  }

  private void fail(JobException cause) {
    Waiter waiting = waiter;
    waiter = null;
    if (waiting != null) {
      waiting.failed.accept(cause);
    }
  }
}
