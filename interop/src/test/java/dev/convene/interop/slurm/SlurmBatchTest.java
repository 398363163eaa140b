package dev.convene.interop.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code convene batch} loses no work when its allocation ends. */
@Sandboxed
class SlurmBatchTest {
  /** Jobs 1 and 2 pass. The others exit with 0 at SIGTERM, unless the file "go" lets them pass. */
  private static final String WORK =
      """
      trap 'exit 0' TERM
      echo $1 >>started
      (($1 <= 2)) || { await go 2>/dev/null & wait; }
      """;

  private static final String BATCH = "convene batch --log log --resume sweep";

  @ParameterizedTest
  @CsvSource({
    "LINUXPROC, -N2, '', scancel $job",
    "LINUXPROC, -N1, '', scancel --signal=TERM $job",
    "PGID, -N2, '', scancel --signal=TERM $job",
    "PGID, -N1, exec, scancel --batch --signal=TERM $job"
  })
  @Tag("long")
  void aJobThatExitsAtTheSignalIsRunAgain(
      Proctrack proctrack, String request, String prefix, String action, Sandbox sandbox) {
    writeSweep(sandbox);
    String options = request + " -n2";
    try (var job =
        new SbatchJob(proctrack.cluster(), sandbox, "job", options, prefix + " " + BATCH)) {
      job.awaitLine("started", "3");
      job.awaitLine("started", "4");
      Await.until("two entries", () -> job.lines("log").size() == 2);
      job.run(action);
      assertThat(job.awaitEnd()).isNotEqualTo("COMPLETED");
      assertThat(job.lines("log")).as(job.output()).hasSize(2);
      assertThat(job.output()).doesNotContain("lost host");

      job.run("rm started; touch go; " + BATCH);
      assertThat(job.lines("started")).containsExactlyInAnyOrder("3", "4", "5", "6");
    }
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource({
    "CGROUP, -N2, '', scancel $job",
    "CGROUP, -N1, exec, scancel $job",
    "CGROUP, -N2, '', scontrol update JobId=$job EndTime=now+2",
    "LINUXPROC, -N2, '', scontrol update JobId=$job EndTime=now+2"
  })
  void theSameUnderCgroupsAndAtTheTimeLimit(
      Proctrack proctrack, String request, String prefix, String action, Sandbox sandbox) {
    aJobThatExitsAtTheSignalIsRunAgain(proctrack, request, prefix, action, sandbox);
  }

  /** The first six jobs end only when all of them run, so each GPU must be in use. */
  @Test
  void gpuJobsUseAllOfTheAllocationsGpusAndShareNone(Sandbox sandbox) {
    sandbox.write(
        "job/work",
        """
        gpu=$(hostname).$CUDA_VISIBLE_DEVICES
        mkdir busy.$gpu || exit 9
        touch started.$1
        until (($(ls started.* | wc -l) >= 6)); do sleep 0.05; done
        echo $gpu >used.$1
        rmdir busy.$gpu
        """);
    sandbox.shell("seq -f '-n 1 --gpus-per-rank 1 bash work %g' 20 >job/sweep").run().expect(0);
    String request = "-N2 --ntasks-per-node=4 --gpus-per-node=3";
    try (var job = new SbatchJob(Proctrack.PGID.cluster(), sandbox, "job", request, BATCH)) {
      job.run("while [[ $(squeue -h -t all -j $job -o %T) = PENDING ]]; do sleep 0.1; done");
      assertThat(job.awaitEnd()).as(job.output()).isEqualTo("COMPLETED");
      assertThat(job.lines("log")).hasSize(20).allMatch(line -> line.contains("\"status\":0"));
      assertThat(job.run("cat used.* | sort -u").lines())
          .containsExactly("host1.0", "host1.1", "host1.2", "host2.0", "host2.1", "host2.2");
    }
  }

  @Test
  void aWarningReachesTheRunningJobs(Sandbox sandbox) {
    sandbox.write("job/sweep", "-n 2 " + Programs.c("signal_log", List.of()) + "\n");
    try (var job =
        new SbatchJob(Proctrack.PGID.cluster(), sandbox, "job", "-N2 -n2", "exec " + BATCH)) {
      job.awaitLine("signals.0", "up");
      job.awaitLine("signals.1", "up");
      job.run("scancel --batch --signal=USR1 $job");
      job.awaitLine("signals.0", "USR1");
      job.awaitLine("signals.1", "USR1");
      job.run("touch go");
      assertThat(job.awaitEnd()).isEqualTo("COMPLETED");
      assertThat(job.lines("signals.1")).containsExactly("up", "USR1", "done");
      assertThat(job.lines("log")).singleElement().asString().contains("\"status\":0");
    }
  }

  @Test
  void stopBeforeStartsNoJobNearTheEnd(Sandbox sandbox) {
    writeSweep(sandbox);
    String script =
        """
        touch go; sleep 2
        for margin in 10m 599 1m 599; do
          %s --stop-before $margin; echo "status $? after $(cat started 2>/dev/null | wc -l)"
        done
        echo end
        """
            .formatted(BATCH);
    try (var job = new SbatchJob(Proctrack.PGID.cluster(), sandbox, "job", "-N1 -n2", script)) {
      job.awaitLine("out", "end");
      assertThat(job.lines("out"))
          .containsSubsequence(
              "convene: --stop-before needs less than the allocation's time limit of 10 min, not '10m'",
              "status 125 after 0",
              "convene: the batch stopped short: the allocation is near its end, and work remains",
              "status 75 after 0",
              "status 0 after 6",
              "status 0 after 6");
    }
  }

  @Test
  void stopBeforeNeedsAnAllocation(Sandbox sandbox) {
    sandbox.write("sweep", "touch ran\n");
    assertThat(sandbox.convene("batch --stop-before 1m sweep").run().expect(125).stderr())
        .contains("--stop-before needs a Slurm allocation");
    assertThat(sandbox.file("ran")).doesNotExist();
  }

  private static void writeSweep(Sandbox sandbox) {
    sandbox.write("job/work", WORK);
    sandbox.shell("seq -f '-n 1 bash work %g' 6 >job/sweep").run().expect(0);
  }
}
