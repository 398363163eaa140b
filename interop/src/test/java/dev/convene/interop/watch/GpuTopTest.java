package dev.convene.interop.watch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * top and ps show each rank's GPUs. The GPUs are names in a variable, and nvidia-smi is a script.
 */
@Sandboxed
class GpuTopTest {
  private static final String NVIDIA_SMI =
      """
      #!/bin/sh
      touch ${0%/*}/called
      test -e ${0%/*}/broken && { echo Failed to initialize NVML; exit 18; }
      echo 2, GPU-aa, 00000000:3B:00.0, 97, 1024, 81559
      echo 5, GPU-bb, 00000000:AF:00.0, [N/A], 7, 81559
      """;

  @BeforeEach
  void standIn(Sandbox sandbox) {
    assumeTrue(
        Stream.of("/dev/nvidiactl", "/dev/kfd", "/dev/dri").map(Path::of).noneMatch(Files::exists),
        "a real GPU would take the place of the listed ones");
    sandbox.writeProgram("tools/nvidia-smi", NVIDIA_SMI);
  }

  @Test
  void eachRankHasItsGpuWithItsUseAndMemory(Sandbox sandbox) {
    Running job = start(sandbox, "-n 2 --gpus-per-rank 1");

    assertThat(sandbox.convene("ps --json " + job.pid()).run().expect(0).stdout())
        .containsSubsequence("\"gpus\":[{\"index\":2,\"pci\":\"\"}]", "\"gpus\":[{\"index\":5,");
    assertThat(sandbox.file("tools/called")).doesNotExist();
    assertThat(top(sandbox, job, "--once").stdout())
        .containsPattern("%CPU +GPU +%GPU +GPUMEM +TIME")
        .containsPattern("\n0 .* 2 +97 +1024 +0:")
        .containsPattern("\n1 .* 5 +- +7 +0:");
    assertThat(top(sandbox, job, "--json").stdout())
        .contains("\"usePercent\":97,\"memoryUsedMiB\":1024,\"memoryMiB\":81559}]");

    sandbox.touch("tools/broken");
    Outcome broken = top(sandbox, job, "--once");
    assertThat(broken.stdout()).containsPattern("\n0 .* 2 +- +- +0:");
    assertThat(broken.notices())
        .containsExactly(
            "convene: the use of the GPUs of "
                + Host.NAME
                + " is unknown: nvidia-smi exited with code 18: Failed to initialize NVML");
    job.signal("TERM").finish().expect(143);
  }

  @Test
  void aJobWithoutGpusRunsNoTool(Sandbox sandbox) {
    Running job = start(sandbox, "-n 2");

    assertThat(top(sandbox, job, "--once").stdout())
        .contains("2 of 2 ranks")
        .doesNotContain("%GPU");
    assertThat(sandbox.file("tools/called")).doesNotExist();
    job.signal("TERM").finish().expect(143);
  }

  /** The ranks wait with no child process, whose end could take them out of a sample. */
  private static Running start(Sandbox sandbox, String options) {
    return sandbox
        .shell("mkfifo never; PATH=$PWD/tools:$PATH CUDA_VISIBLE_DEVICES=2,5 exec convene \"$@\"")
        .with((Object[]) options.split(" ", -1))
        .script("echo up; read <>never")
        .start()
        .awaitLines(2);
  }

  private static Outcome top(Sandbox sandbox, Running job, String format) {
    return sandbox.convene("top " + format + " " + job.pid()).run().expect(0);
  }
}
