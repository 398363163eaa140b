package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/** A reader that reads nothing blocks the ranks, and Convene's memory does not grow. */
@Sandboxed
class SlowReaderTest {
  private static final long TOTAL = 2_048_000_000;

  /** Four ranks each write 512 MB of lines into a pipe that nobody reads yet. */
  private static final String FLOOD =
      """
      mkfifo pipe
      seq -f %063g 80000 >lines
      exec convene -n 4 "$@" bash -c 'cat $(printf "lines %.0s" {1..100}); await go' 1<>pipe
      """;

  @Test
  void ranksBlockUntilTheOutputIsRead(Sandbox sandbox) {
    Running running = sandbox.shell(FLOOD).start();

    assertThat(awaitStandstill(running, sandbox)).isLessThan(32 << 20);
    Outcome reader = sandbox.shell("head -c $1 pipe | wc -l").with(TOTAL).run().expect(0);

    assertThat(reader.lines()).containsExactly(String.valueOf(TOTAL / 64));
    assertThat(running.peakMegabytes()).isLessThan(150);
    sandbox.touch("go");
    running.finish().expect(0);
  }

  @Test
  void signalStillEndsTheJob(Sandbox sandbox) {
    Running running = sandbox.shell(FLOOD).with("--grace", "100ms").start();
    awaitStandstill(running, sandbox);

    Outcome job = running.signal("TERM").finish().expect(143);

    assertThat(job.stderr()).contains("not being read");
    sandbox.assertNothingLeft();
  }

  /** Waits until every rank is blocked and has stopped writing, and returns the bytes written. */
  private static long awaitStandstill(Running running, Sandbox sandbox) {
    AtomicLong written = new AtomicLong(-1);
    running.await(
        "standstill",
        () -> {
          List<ProcessHandle> writers = sandbox.processes("cat");
          long now = writers.stream().mapToLong(ProcFs::bytesWritten).sum();
          return written.getAndSet(now) == now
              && writers.size() == 4
              && writers.stream().allMatch(ProcFs::isAsleep);
        });
    return written.get();
  }
}
