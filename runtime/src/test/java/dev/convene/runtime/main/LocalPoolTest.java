package dev.convene.runtime.main;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.core.inspect.InspectRequest;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobObserver;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Signal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A pool in an embedding JVM, which goes on when the pool has failed. */
@Timeout(90)
class LocalPoolTest {
  private static LocalPool open() throws JobException {
    return LocalPool.open(Cluster.LOCAL, true, System.getenv(), "/", text -> {}, Optional.empty());
  }

  @Test
  void aDeadThreadEndsTheRanksCompletesEveryFutureAndSparesOtherPools() throws JobException {
    try (LocalPool pool = open();
        LocalPool other = open()) {
      CompletableFuture<String> said = new CompletableFuture<>();
      JobObserver observer =
          new JobObserver() {
            @Override
            public void output(Output output, Runnable consumed) {
              said.complete(output.text().strip());
            }
          };
      JobSpec waits = JobSpec.of("sh", "-c", "echo $$ $PMIX_SERVER_TMPDIR; exec sleep 80");
      Job running = pool.submit(waits.ranks(1), observer);
      String[] words = said.join().split(" ", 2);
      Job waiting = pool.submit(waits, new JobObserver() {});
      Job follower = pool.follow(1, new JobObserver() {});
      var late = pool.status().thenCompose(ready -> pool.inspect(1, new InspectRequest.States()));
      late.join();

      pool.linux()
          .loop()
          .threads()
          .start(
              "doomed",
              () -> {
                throw new IllegalStateException("on purpose");
              });

      assertThat(List.of(running.await(), waiting.await(), follower.await()))
          .allSatisfy(
              result -> {
                assertThat(result.status()).isEqualTo(125);
                assertThat(result.failure().orElseThrow().message())
                    .contains("in the thread convene-doomed", "on purpose");
              });
      assertThatThrownBy(pool.status()::join).hasMessageContaining("on purpose");
      assertThatThrownBy(pool.kill(1, Signal.TERM, Optional.empty())::join)
          .hasMessageContaining("on purpose");
      assertThat(pool.submit(waits, observer).await().status()).isEqualTo(125);
      assertThat(Path.of(words[1])).doesNotExist();
      ProcessHandle.of(Long.parseLong(words[0])).ifPresent(rank -> rank.onExit().join());
      assertThat(other.submit(JobSpec.of("true").ranks(1), observer).await().status()).isZero();
    }
  }

  /** An observer that counts the bytes of output. */
  private static final class Reader implements JobObserver {
    final CompletableFuture<Placement> placed = new CompletableFuture<>();
    final List<String> notices = new ArrayList<>();
    private final boolean stalled;
    long bytes;

    Reader(boolean stalled) {
      this.stalled = stalled;
    }

    @Override
    public void placed(Placement placement) {
      placed.complete(placement);
    }

    @Override
    public void output(Output output, Runnable consumed) {
      bytes += output.bytes().length;
      if (!stalled) {
        consumed.run();
      }
    }

    @Override
    public void notice(String text) {
      notices.add(text);
    }
  }

  @ParameterizedTest
  @CsvSource({"15, false", "17, true"})
  void aFollowerMissesOutputOnlyWhenItIs16MiBBehind(
      long mebibytes, boolean misses, @TempDir Path directory) throws JobException, IOException {
    Path go = directory.resolve("go");
    String script = "until [ -e \"$0\" ]; do sleep 0.01; done; yes | head -c " + mebibytes + "M";
    Reader owner = new Reader(false);
    Reader follower = new Reader(true);
    try (LocalPool pool = open()) {
      Job job = pool.submit(JobSpec.of("sh", "-c", script, go.toString()).ranks(1), owner);
      owner.placed.join();
      Job following = pool.follow(1, follower);
      follower.placed.join();
      Files.createFile(go);

      assertThat(List.of(job.await(), following.await())).allMatch(result -> result.status() == 0);
    }

    assertThat(owner.bytes).isEqualTo(mebibytes << 20);
    if (misses) {
      assertThat(follower.bytes).isBetween(15L << 20, owner.bytes - 1);
      assertThat(follower.notices).singleElement().asString().contains("some output is left out");
    } else {
      assertThat(follower.bytes).isEqualTo(owner.bytes);
      assertThat(follower.notices).isEmpty();
    }
  }
}
