package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Job;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.pool.Pool;
import java.io.File;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.nio.channels.ServerSocketChannel;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Pools inside another program, with real processes. */
@Timeout(60)
class PoolTest {
  @Test
  void twoPoolsShareAJvmAndLeaveNoDescriptor() throws IOException {
    // The JDK keeps descriptors of its own from its first socket on.
    ServerSocketChannel.open(StandardProtocolFamily.UNIX).close();
    Pool.local().close();
    int before = new File("/proc/self/fd").list().length;
    try (Pool one = Pool.local();
        Pool two = Pool.local()) {
      Job failing =
          one.submit(
              JobSpec.of("sh", "-c", "echo of $PMI_SIZE >&2; exit $((PMI_RANK == 2 ? 9 : 0))")
                  .ranks(3)
                  .oversubscribe());
      assertThat(
              two.submit(JobSpec.of("sh", "-c", "exit $((PMI_SIZE + 40))").ranks(2).oversubscribe())
                  .await()
                  .status())
          .isEqualTo(42);
      assertThat(failing.await().status()).isEqualTo(9);
      assertThat(failing.await().lastWords()).containsExactly("of 3");
      assertThat(one.submit(JobSpec.of("/no/such/program")).await().status()).isEqualTo(127);
    }
    assertThat(new File("/proc/self/fd").list()).hasSizeLessThanOrEqualTo(before);
  }

  @Test
  void aJobSpecsThreadsAndMemoryReachThePool() {
    try (Pool pool = Pool.local()) {
      List<String> lines = new CopyOnWriteArrayList<>();
      JobSpec spec =
          JobSpec.of("printenv", "OMP_PLACES").threads(1).memoryPerRank(1 << 20).ranks(1);
      assertThat(pool.submit(spec, output -> lines.add(output.text())).await().status()).isZero();
      assertThat(lines).containsExactly("cores\n");
      assertThat(
              pool.submit(spec.memoryPerRank(1L << 60)).await().failure().orElseThrow().message())
          .startsWith("1 rank needs 1048576 TiB of memory");
    }
  }

  @Test
  void closingAPoolEndsItsJobs() {
    Job job;
    try (Pool pool = Pool.local()) {
      job = pool.submit(JobSpec.of("sleep", "600").ranks(1));
    }
    assertThat(job.await().status()).isEqualTo(143);
    assertThat(ProcessHandle.current().children()).isEmpty();
  }

  @Test
  void aCallbackMayBlockAndOneThatThrowsEndsItsJobAlone() {
    try (Pool pool = Pool.local()) {
      List<String> lines = new CopyOnWriteArrayList<>();
      Job faulty =
          pool.submit(
              JobSpec.of("sh", "-c", "echo x; exec sleep 600").ranks(1),
              (Output output) -> Integer.parseInt(output.text()));
      Job sound =
          pool.submit(
              JobSpec.of("printenv", "GREETING").ranks(1).variable("GREETING", "hello"),
              output -> lines.add(faulty.await().status() + " " + output.text()));
      assertThat(sound.await().status()).isZero();
      assertThat(lines).containsExactly("125 hello\n");
      assertThat(faulty.await().failure().orElseThrow().message())
          .contains("callback threw", "NumberFormatException");
    }
  }
}
