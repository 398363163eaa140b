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
import dev.convene.runtime.job.Signal;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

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
}
