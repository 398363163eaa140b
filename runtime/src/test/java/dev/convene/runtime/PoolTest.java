package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobSpec;
import java.io.File;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Pools inside another program, with real processes. */
@Timeout(60)
class PoolTest {
  @Test
  void twoPoolsShareAJvmAndLeaveNoDescriptor() {
    Pool.local().close();
    int before = new File("/proc/self/fd").list().length;
    try (Pool one = Pool.local();
        Pool two = Pool.local()) {
      Job failing =
          one.submit(
              JobSpec.of("sh", "-c", "echo of $PMI_SIZE >&2; exit $((PMI_RANK == 2 ? 9 : 0))")
                  .ranks(3));
      assertThat(
              two.submit(JobSpec.of("sh", "-c", "exit $((PMI_SIZE + 40))").ranks(2))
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
  void closingAPoolEndsItsJobs() {
    Job job;
    try (Pool pool = Pool.local()) {
      job = pool.submit(JobSpec.of("sleep", "600").ranks(2));
    }
    assertThat(job.await().status()).isEqualTo(143);
    assertThat(ProcessHandle.current().children()).isEmpty();
  }
}
