package dev.convene.interop.slurm;

import static dev.convene.interop.fixture.Io.unchecked;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The batch scripts of the manual, as they stand there, through a requeue to their end. */
@Sandboxed
@Tag("long")
class SlurmScriptsTest {
  /** Slurm would let a job that is requeued wait for two minutes. */
  private static final String RESTART = "sleep 2; scontrol update JobId=$job StartTime=now";

  @ParameterizedTest
  @EnumSource(names = {"LINUXPROC", "CGROUP"})
  void checkpointAndRequeue(Proctrack proctrack, Sandbox sandbox) {
    executable(
        sandbox,
        "solver",
        """
        me="rank $CONVENE_RANK of $CONVENE_SIZE on $(hostname)"
        if [[ -e state.$CONVENE_RANK ]]; then echo "$me resumed"; touch finished; exit; fi
        trap 'touch state.$CONVENE_RANK; kill $! 2>/dev/null; exit 0' USR1
        echo $CONVENE_RANK >>up
        for _ in 1 2; do sleep 300 & wait; done # Slurm may signal the first sleep before its shell.
        """);
    try (var job = new SbatchJob(proctrack.cluster(), sandbox, "job", "", script("--signal"))) {
      for (int rank = 0; rank < 4; rank++) {
        job.awaitLine("up", String.valueOf(rank));
      }
      job.run("scontrol update JobId=$job TimeLimit=5");
      assertThat(job.awaitEnd()).as(job.output()).isEqualTo("PENDING");
      job.run(RESTART);
      for (int rank = 0; rank < 4; rank++) {
        job.awaitLine("out", "rank %d of 4 on host%d resumed".formatted(rank, 1 + rank / 2));
      }
      assertThat(job.awaitEnd()).isEqualTo("COMPLETED");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"LINUXPROC", "CGROUP"})
  void sweepThatResumes(Proctrack proctrack, Sandbox sandbox) {
    // In the first allocation, a job lasts until less than the script's ten minutes are left.
    executable(
        sandbox,
        "solver",
        """
        echo "$1 ${SLURM_RESTART_COUNT-0}" >>ran
        while [[ ! $SLURM_RESTART_COUNT && $(squeue -h -j $SLURM_JOB_ID -o %L) != 9:* ]]; do sleep 1; done
        """);
    sandbox.shell("seq -f '-n 1 ./solver %g' 6 >job/sweep").run().expect(0);
    try (var job =
        new SbatchJob(proctrack.cluster(), sandbox, "job", "-t 11", script("--resume"))) {
      job.awaitLine("ran", "1 0");
      assertThat(job.awaitEnd()).as(job.output()).isEqualTo("PENDING");
      job.run(RESTART);
      job.awaitLine("ran", "6 1");
      assertThat(job.awaitEnd()).isEqualTo("COMPLETED");
      assertThat(job.lines("ran"))
          .containsExactlyInAnyOrder("1 0", "2 0", "3 0", "4 0", "5 1", "6 1");
    }
  }

  private static void executable(Sandbox sandbox, String name, String text) {
    sandbox.writeProgram("job/" + name, "#!/bin/bash\n" + text);
  }

  /** The script of the Slurm page that has this word. */
  private static String script(String word) {
    String page = unchecked(() -> Files.readString(Checkout.ROOT.resolve("docs/slurm.md")));
    return Pattern.compile("(?s)```bash\n(#!.*?)```")
        .matcher(page)
        .results()
        .map(block -> block.group(1))
        .filter(text -> text.contains(word))
        .findFirst()
        .orElseThrow();
  }
}
