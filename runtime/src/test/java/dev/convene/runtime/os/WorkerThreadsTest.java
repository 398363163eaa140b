package dev.convene.runtime.os;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.core.platform.Workers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class WorkerThreadsTest {
  private final EventLoop loop = new EventLoop();

  @AfterEach
  void close() {
    loop.close();
  }

  @Test
  void aCallGetsPastAHundredThatHangAndEachOfThoseNamesItsPath() {
    CompletableFuture<Boolean> fileSystem = new CompletableFuture<>();
    CountDownLatch hanging = new CountDownLatch(100);
    List<Workers.Call> calls = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      String path = "/nowhere/" + i;
      Workers.Task<Boolean> hang =
          () -> {
            FileStatus.of(path);
            hanging.countDown();
            return fileSystem.join();
          };
      calls.add(loop.workers().run(hang, _ -> {}, _ -> {}));
    }
    loop.workers().run(() -> awaitAll(hanging), _ -> loop.stop(), _ -> {});

    loop.run();

    assertThat(calls.get(7).path()).isEqualTo("/nowhere/7");
    assertThat(calls).extracting(Workers.Call::path).doesNotHaveDuplicates();
    fileSystem.complete(true);
  }

  @Test
  void aWorkerThatDiesFailsTheLoop() {
    Error cause = new OutOfMemoryError("on purpose");
    loop.workers()
        .execute(
            () -> {
              throw cause;
            });

    assertThatThrownBy(loop::run).hasMessage("in the thread convene-worker").hasCause(cause);
  }

  @Test
  void aPoolsLoopMayNotTouchAFile() {
    loop.soon(() -> FileStatus.of("/tmp"));

    assertThatThrownBy(loop::runPool).hasMessage("a pool's event loop must not wait for /tmp");
  }

  @Test
  void theLongestTurnIsKept() {
    loop.soon(
        () -> {
          for (long began = System.nanoTime(); System.nanoTime() - began < 30_000_000; ) {
            Thread.onSpinWait();
          }
          loop.after(Duration.ofMillis(1), loop::stop);
        });

    loop.run();

    assertThat(loop.longestTurn()).isGreaterThanOrEqualTo(30_000);
  }

  private static boolean awaitAll(CountDownLatch latch) {
    try {
      latch.await();
      return true;
    } catch (InterruptedException e) {
      throw new AssertionError(e);
    }
  }
}
