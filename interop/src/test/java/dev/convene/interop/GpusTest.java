package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Real ranks get GPUs, threads and a memory policy. The GPUs are only names in a variable. */
@Sandboxed
class GpusTest {
  private static final String SHOW =
      "echo $CONVENE_RANK/$CONVENE_SIZE $(hostname) $CUDA_VISIBLE_DEVICES $CONVENE_GPUS ${ROCR_VISIBLE_DEVICES-}";

  private static void assumeNoRealGpu() {
    assumeTrue(
        List.of("/dev/nvidiactl", "/dev/kfd", "/dev/dri").stream()
            .noneMatch(path -> Files.exists(Path.of(path))),
        "a real GPU would take the place of the listed ones");
  }

  @Test
  void ranksShareOutTheCallersGpusInOneVendorsVariable(Sandbox sandbox) {
    assumeNoRealGpu();
    Outcome job =
        sandbox
            .convene("-n 4 --gpus-per-rank 0.5 --gpu-visible job --bind-to core")
            .env("CUDA_VISIBLE_DEVICES", "5,2,7,8")
            .env("ROCR_VISIBLE_DEVICES", "5,2,7,8")
            .script(SHOW)
            .run()
            .expect(0);

    String host = " " + Host.NAME + " 5,2 ";
    assertThat(job.lines())
        .containsExactlyInAnyOrder(
            "0/4" + host + 0, "1/4" + host + 0, "2/4" + host + 1, "3/4" + host + 1);
    assertThat(sandbox.convene("-n 1 --gpus-per-rank 1 touch ran").run().expect(125).stderr())
        .contains("1 rank needs 1 GPU, but " + Host.NAME + " has none (sysfs shows no GPU");
    assertThat(sandbox.file("ran")).doesNotExist();
  }

  @Test
  void eachHostGivesTheGpusOfItsOwnLogin(Sandbox sandbox) {
    assumeNoRealGpu();
    sandbox.write("login", "#!/bin/sh\nCUDA_VISIBLE_DEVICES=GPU-b1,GPU-b2 exec convene \"$@\"\n");
    sandbox
        .shell("sed -i \"s|exec convene|exec $(command -v convene)|\" login; chmod +x login")
        .run()
        .expect(0);

    Outcome job =
        Cluster.shared()
            .convene(
                sandbox,
                "-H host1:4,host2:4 --gpus-per-rank 1 --remote-convene " + sandbox.file("login"))
            .env("CUDA_VISIBLE_DEVICES", "3")
            .script(SHOW)
            .run()
            .expect(0);

    assertThat(job.lines())
        .containsExactlyInAnyOrder("0/3 host1 3 0", "1/3 host2 GPU-b1 0", "2/3 host2 GPU-b2 0");
  }

  @Test
  void aJobInALastingPoolWaitsForAGpuAndGetsAFreeSlotNumber(Sandbox sandbox) {
    assumeNoRealGpu();
    sandbox.convene("pool start p -H localhost:4").env("CUDA_VISIBLE_DEVICES", "7").run().expect(0);
    String job = "--pool p -n 1 --gpus-per-rank 1";
    String show = "echo ${CUDA_VISIBLE_DEVICES-none} $CONVENE_SLOT";
    Running first = sandbox.convene(job).script(show + "; await go").start().awaitLines(1);
    Running second = sandbox.convene(job).script(show).start();
    Await.until("a job that waits", () -> sandbox.convene("ps").run().stdout().contains("waiting"));

    assertThat(sandbox.convene("--pool p -n 1").script(show).run().expect(0).lines())
        .containsExactly("none 1");
    sandbox.touch("go");
    assertThat(first.finish().expect(0).lines()).containsExactly("7 0");
    assertThat(second.finish().expect(0).lines()).containsExactly("7 0");
    sandbox.convene("pool stop p").run().expect(0);
  }

  @Test
  void openMpRunsOneThreadOnEachOfARanksCpus(Sandbox sandbox) {
    assumeTrue(Runtime.getRuntime().availableProcessors() >= 2, "it needs two CPUs");
    Path program = Programs.c("openmp_places", List.of("-fopenmp"));

    List<String> threads =
        sandbox
            .convene("-n 1 --threads 2 --use-hwthread-cpus")
            .with(program)
            .run()
            .expect(0)
            .lines();

    assertThat(threads).hasSize(2).doesNotHaveDuplicates().allMatch(line -> line.endsWith(" 1"));
  }

  @Test
  void aSlotOfAPoolHasItsShareOfTheCoresForThreads(Sandbox sandbox) {
    assumeTrue(Runtime.getRuntime().availableProcessors() >= 2, "it needs two CPUs");
    sandbox.write("jobs", "--use-hwthread-cpus --threads 2 printenv OMP_NUM_THREADS\n");

    assertThat(sandbox.convene("batch -H localhost:1 jobs").run().expect(0).lines())
        .containsExactly("2");
  }

  @Test
  void theKernelShowsTheMemoryPolicy(Sandbox sandbox) {
    assumeTrue(Files.exists(Path.of("/proc/self/numa_maps")), "Linux is built without NUMA");
    String policy = "head -1 /proc/self/numa_maps | cut -d' ' -f2";

    assertThat(
            sandbox
                .convene("-n 1 --threads 1 --mem-bind local")
                .script(policy)
                .run()
                .expect(0)
                .stdout())
        .matches("bind:\\d+\n");
    assertThat(
            sandbox.convene("-n 1 --mem-bind interleave").script(policy).run().expect(0).stdout())
        .isEqualTo(
            sandbox
                .shell("echo interleave:$(cat /sys/devices/system/node/has_cpu)")
                .run()
                .stdout());
  }
}
