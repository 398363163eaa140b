package dev.convene.cli.launch;

import static dev.convene.cli.launch.HwlocXmlTest.machine;
import static dev.convene.cli.launch.HwlocXmlTest.os;
import static dev.convene.cli.launch.HwlocXmlTest.pci;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.cli.topology.TopologyCommand;
import dev.convene.cli.topology.TopologyDrawing;
import dev.convene.runtime.job.JobException;
import java.math.BigInteger;
import java.util.List;
import org.junit.jupiter.api.Test;

class TopologyCommandTest {
  private static final String GPU = "0302 [10de:20b0]";

  private final Shell shell =
      new Shell()
          .file(
              "f",
              machine(
                  "",
                  pci("e7", GPU, os("nvml1", 1, "GPUModel", "A100")),
                  pci("18", GPU, os("nvml0", 1))
                      + pci("21", "0207 [15b3:101b]", os("ib0", 2), os("mlx5_0", 3))));

  @Test
  void ranksStandUnderTheirCoresAndBesideTheirGpus() throws JobException {
    assertThat(draw("--topology f -n 2 --gpus-per-rank 1 --threads 3"))
        .isEqualTo(
            """
            f: 8 cores, 8 CPUs, 2 GiB, 2 NVIDIA GPUs
            +- package 0 ------------------------------------------------------------------+
            | NUMA node 0: 1 GiB, CPUs 0-3                                                 |
            |   cores [0 1] [2 3]                                                          |
            |   ranks  1 1   1 .                                                           |
            |   GPU 1  0000:e7:00.0  rank 1  A100                                          |
            +------------------------------------------------------------------------------+
            +- package 1 ------------------------------------------------------------------+
            | NUMA node 8: 1 GiB, CPUs 4-7                                                 |
            |   cores [4 5] [6 7]                                                          |
            |   ranks  0 0   0 .                                                           |
            |   GPU 0  0000:18:00.0  rank 0                                                |
            |   net    0000:21:00.0  mlx5_0 ib0                                            |
            +------------------------------------------------------------------------------+
            [ ] share an L3 cache, . has no rank
            GPUs: read from 'f'
            """);
  }

  @Test
  void withNoJobThereAreNoRanksAndTheCallersVariablesHold() throws JobException {
    shell.variables.put("CUDA_VISIBLE_DEVICES", "1");

    assertThat(draw("--topology f"))
        .contains("GPU 1  0000:e7:00.0  A100", "limited by CUDA_VISIBLE_DEVICES=1")
        .doesNotContain("rank", "GPU 0");
  }

  @Test
  void ranksThatNoCoreShowsAreListed() throws JobException {
    assertThat(draw("--topology f -n 3 app -n 9")).endsWith("ranks 0-2: not bound\n");
    assertThat(draw("--topology f -H a:3,b:3 --map-by package --bind-to package"))
        .contains("ranks  * *   * * ", "ranks  2 2   2 2 ", "* has several\n")
        .endsWith(
            "ranks 0-1: CPUs 0-3\nThese are the ranks of a, one of 2 hosts. --dry-run lists all ranks.\n");
  }

  @Test
  void aJobThatCannotRunIsRefusedAsByADryRun() {
    assertThatThrownBy(() -> draw("--topology f -n 3 --gpus-per-rank 1"))
        .hasMessageContaining("need 3 GPUs");
    assertThatThrownBy(() -> draw("--pool p")).hasMessageStartingWith("--pool is not for topology");
  }

  @Test
  void aLargeHostKeepsTo80Columns() throws JobException {
    StringBuilder xml = new StringBuilder("<topology><object type='Machine'>");
    for (int cpu = 0; cpu < 288; cpu++) {
      xml.append(cpu % 4 == 0 ? "<object type='L2Cache' cpuset='" + mask(15, cpu) + "'/>" : "");
      xml.append("<object type='PU' cpuset='" + mask(1, cpu) + "'/>");
    }
    xml.append(pci("18", GPU, os("nvml0", 1, "GPUModel", "long&#10;".repeat(40))));
    shell.file("big", xml + "</object></topology>");

    String drawing = draw("--topology big -n 288 --bind-to core");
    assertThat(drawing.lines()).allMatch(line -> line.length() <= 80);
    assertThat(drawing)
        .contains(
            "[(  0   1   2   3) (  4 ", "287)]", "( ) share an L2 cache", "\nGPU 0  0000:18:00.0");
  }

  private static String mask(int bits, int shift) {
    return "0x"
        + BigInteger.valueOf(bits).shiftLeft(shift % 32).toString(16)
        + ",0x0".repeat(shift / 32);
  }

  private String draw(String options) throws JobException {
    List<String> words = List.of(("topology " + options).split(" ", -1));
    return new TopologyDrawing(
            TopologyCommand.layout(shell.commandLine(words), shell.warnings::add))
        .toString();
  }
}
