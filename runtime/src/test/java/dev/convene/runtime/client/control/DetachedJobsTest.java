package dev.convene.runtime.client.control;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobResult;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class DetachedJobsTest {
  private static final JobResult FAILED = JobResult.of(new Failure.Unable(3, "no luck"));

  private final DetachedJobs jobs = new DetachedJobs();

  @Test
  void oneWhoStopsWaitingDoesNotDisturbAnother() {
    jobs.started(1);
    CompletableFuture<JobResult> patient = jobs.await(1);
    jobs.await(1).cancel(false);
    assertThat(patient).isNotDone();

    jobs.ended(1, FAILED);

    assertThat(patient).isCompletedWithValue(FAILED);
    assertThat(jobs.await(1)).isCompletedWithValue(FAILED);
  }

  @Test
  void onlyTheOldestResultIsForgottenAndNoJobThatRuns() {
    jobs.started(1);
    for (int id = 2; id <= DetachedJobs.MAX_KEPT + 2; id++) {
      jobs.started(id);
      jobs.ended(id, FAILED);
    }

    assertThat(jobs.await(1)).isNotDone();
    assertThatThrownBy(() -> PoolBackend.await(jobs.await(2)))
        .hasMessageContaining(
            "no detached job of that number among those that run and the last 65536");
    assertThat(jobs.await(3)).isCompletedWithValue(FAILED);
  }

  @Test
  void aLongReasonIsCut() {
    jobs.ended(1, JobResult.of(new Failure.Unable(3, "x".repeat(1000) + "\nmore")));

    assertThat(jobs.await(1).join().message()).contains("x".repeat(200) + "...");
  }
}
