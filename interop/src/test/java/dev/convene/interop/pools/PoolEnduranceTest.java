package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** 100,000 jobs through one pool, or as many as {@code -Dendurance.jobs} says. */
@Sandboxed
@Tag("long")
class PoolEnduranceTest {
  private static final int JOBS = Integer.getInteger("endurance.jobs", 100_000);
  private static final int ROUNDS = 10;

  /** Starts a copy of the command whose heap is too small for a leak of 200 bytes a job. */
  private static final String START_WITH_SMALL_HEAP =
      """
      cp -R "$1/bin" "$1/conf" .; ln -s "$1/lib" "$1/runtime" .
      printf '%s\\n' -Xms24m -Xmn8m -Xmx24m "-Xlog:gc+init:file=$PWD/heap-%p" >>conf/jvm.options
      bin/convene pool start p -H localhost:4
      """;

  /**
   * The pool's resource use after a round. CPU time is used in place of the job rate, which depends
   * on the machine's load.
   */
  private record ResourceUse(long residentKilobytes, int descriptors, int threads, Duration cpu) {}

  @Test
  void heapFileDescriptorsAndRateStayConstant(Sandbox sandbox) {
    sandbox.shell(START_WITH_SMALL_HEAP).with(Checkout.INSTALLED).run().expect(0);
    ProcessHandle pool = sandbox.processes("convene").getFirst();
    assertThat(sandbox.file("heap-" + pool.pid())).content().contains("Heap Max Capacity: 24M");
    int each = JOBS / ROUNDS;
    sandbox.write("jobs", "-n 1 true\n-n 2 echo hello\n".repeat(each / 2));
    List<ResourceUse> resourceUses = new ArrayList<>();
    for (int round = 0; round < ROUNDS; round++) {
      Outcome batch =
          sandbox.convene("batch --pool p jobs").limit(Duration.ofMinutes(10)).run().expect(0);
      assertThat(batch.stderr()).contains(each + " passed, 0 failed");
      assertThat(batch.lines()).hasSize(each);
      resourceUses.add(read(pool, sandbox));
      System.out.println(resourceUses.getLast() + " " + batch.stderr().strip());
    }

    ResourceUse warm = resourceUses.get(1);
    ResourceUse last = resourceUses.getLast();
    assertThat(last.residentKilobytes()).isLessThan(warm.residentKilobytes() * 3 / 2);
    // The pool keeps the last jobs' directories open for a moment, for reuse.
    Await.until(
        "the earlier count of file descriptors",
        () -> read(pool, sandbox).descriptors() <= warm.descriptors());
    assertThat(last.threads()).isLessThanOrEqualTo(warm.threads() + 2);
    assertThat(last.cpu().minus(resourceUses.get(ROUNDS - 3).cpu()))
        .isLessThan(resourceUses.get(3).cpu().minus(warm.cpu()).multipliedBy(2));
    Pools.stop(sandbox);
  }

  private static ResourceUse read(ProcessHandle pool, Sandbox sandbox) {
    return new ResourceUse(
        Long.parseLong(ProcFs.field(pool, "status", "VmRSS").replace(" kB", "")),
        sandbox.command("ls", "/proc/" + pool.pid() + "/fd").run().lines().size(),
        Integer.parseInt(ProcFs.field(pool, "status", "Threads")),
        pool.info().totalCpuDuration().orElseThrow());
  }
}
