package dev.convene.runtime.core.stage;

import dev.convene.runtime.core.FileCalls;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Message.NoticeLevel;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.FileTree;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.platform.Workers;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.text.Sizes;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The root's part of staging: it lists the files, reads them as far as the window allows, and tells
 * the user how far the slowest host is.
 */
final class StageSender {
  /** The pieces that may be on their way. So this bounds the memory of every Node. */
  private static final int WINDOW = 4;

  private static final Duration FIRST_PROGRESS = Duration.ofMillis(500);
  private static final Duration NEXT_PROGRESS = Duration.ofMillis(200);

  private final Message.Launch launch;
  private final Platform platform;
  private final Consumer<Message.StagePiece> receiver;
  private final StageTransfer.Owner owner;
  private final MemoryBudget.Account memory;

  /** These are not the job's own file calls, so a read that hangs holds up no removal. */
  private final FileCalls reads;

  /** The size of each piece that is on its way. */
  private final Deque<Long> unconfirmed = new ArrayDeque<>();

  private @Nullable StageReader reader;
  private Clock.Timer progressTimer = Clock.Timer.NONE;
  private boolean progressDue;
  private boolean progressShown;
  private long total;
  private long copied;
  private boolean reading;
  private boolean allRead;
  private boolean stopped;

  StageSender(
      Message.Launch launch,
      Platform platform,
      Consumer<Message.StagePiece> receiver,
      StageTransfer.Owner owner) {
    this.launch = launch;
    this.platform = platform;
    this.receiver = receiver;
    this.owner = owner;
    memory = platform.memory().account();
    reads =
        new FileCalls(
            platform,
            platform.host().name(),
            launch.spec().patience().stallAfter(),
            text -> owner.notice(NoticeLevel.NORMAL, text));
    FileTree files = platform.storage().fileTree();
    reads.run(
        "to stage it",
        () -> {
          StageList list = StageList.of(files, launch.spec(), launch.parent().isPresent());
          return new Listed(new StageReader(files, list), list.size(), list.memory());
        },
        this::listed,
        this::fail);
  }

  private record Listed(StageReader reader, long size, long memory) {}

  /** Every host has written one more piece. */
  void confirmed() {
    copied += unconfirmed.remove();
    memory.give(StageReader.PIECE);
    if (allRead && unconfirmed.isEmpty()) {
      owner.notice(NoticeLevel.DETAIL, "staged " + Sizes.format(copied) + " on " + hosts());
      stop();
      return;
    } else if (progressDue) {
      progressShown = true;
      owner.notice(NoticeLevel.PROGRESS, progress());
      showProgressAfter(NEXT_PROGRESS);
    }
    readMore();
  }

  void stop() {
    if (stopped) {
      return;
    }
    stopped = true;
    progressTimer.cancel();
    memory.close();
    if (progressShown) {
      owner.notice(NoticeLevel.PROGRESS, "");
    }
    StageReader last = reader;
    reader = null;
    if (last != null && !allRead) {
      Workers.Task<Boolean> close =
          () -> {
            last.close();
            return true;
          };
      reads.run("to close it", close, _ -> {}, _ -> {});
    }
  }

  private void listed(Listed list) {
    if (stopped) {
      return;
    } else if (!memory.tryTake(list.memory)) {
      fail(new JobException(platform.memory().shortage(platform.host().name())));
      return;
    }
    reader = list.reader;
    total = list.size;
    showProgressAfter(FIRST_PROGRESS);
    readMore();
  }

  private void readMore() {
    if (reader == null || reading || allRead || unconfirmed.size() == WINDOW) {
      return;
    } else if (unconfirmed.isEmpty()) {
      memory.take(StageReader.PIECE);
    } else if (!memory.tryTake(StageReader.PIECE)) {
      return;
    }
    reading = true;
    reads.run("to stage it", reader::next, this::send, this::fail);
  }

  private void send(StageReader.Piece piece) {
    reading = false;
    if (!stopped) {
      allRead = piece.last();
      unconfirmed.add(piece.size());
      receiver.accept(new Message.StagePiece(launch.job(), piece.parts(), piece.last()));
      readMore();
    }
  }

  private void fail(JobException cause) {
    if (!stopped) {
      stop();
      owner.failed(StageTransfer.explain(cause, "").failure());
    }
  }

  private void showProgressAfter(Duration delay) {
    progressDue = false;
    progressTimer = platform.clock().after(delay, () -> progressDue = true);
  }

  private String progress() {
    return "staging on %s: %d of %d MiB, %d%%"
        .formatted(hosts(), copied >> 20, total >> 20, 100 * copied / Math.max(1, total));
  }

  private String hosts() {
    int count = launch.placement().hostCount();
    return count + (count == 1 ? " host" : " hosts");
  }
}
