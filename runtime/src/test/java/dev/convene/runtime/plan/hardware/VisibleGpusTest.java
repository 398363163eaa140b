package dev.convene.runtime.plan.hardware;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.CpuSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VisibleGpusTest {
  private static final List<String> UUIDS = List.of("GPU-aa01", "GPU-aa02", "GPU-bb03", "GPU-cc04");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          NVIDIA | ROCR_VISIBLE_DEVICES=1                              | 0123
          NVIDIA | CUDA_VISIBLE_DEVICES=                               | ''
          NVIDIA | CUDA_VISIBLE_DEVICES=2,1                            | 21
          NVIDIA | CUDA_VISIBLE_DEVICES=0,2,-1,1                       | 02
          NVIDIA | CUDA_VISIBLE_DEVICES=3,4,1                          | 3
          NVIDIA | CUDA_VISIBLE_DEVICES=0,1,0                          | ''
          NVIDIA | CUDA_VISIBLE_DEVICES=01, +2,3rd                     | 123
          NVIDIA | CUDA_VISIBLE_DEVICES=NoDevFiles                     | ''
          NVIDIA | CUDA_VISIBLE_DEVICES=GPU-cc04,GPU-b                 | 32
          NVIDIA | CUDA_VISIBLE_DEVICES=GPU-b,GPU-aa0,GPU-c            | 2
          NVIDIA | CUDA_VISIBLE_DEVICES=MIG-aa01                       | ''
          AMD    | ROCR_VISIBLE_DEVICES=                               | ''
          AMD    | ROCR_VISIBLE_DEVICES=3, 1,3,2                       | 31
          AMD    | ROCR_VISIBLE_DEVICES=gpu-BB,0,GPU-aa,1              | 20
          AMD    | ROCR_VISIBLE_DEVICES=1,2x,3                         | 1
          AMD    | ROCR_VISIBLE_DEVICES=3,1,2;HIP_VISIBLE_DEVICES=2,0  | 23
          AMD    | ROCR_VISIBLE_DEVICES=3,1;HIP_VISIBLE_DEVICES=1,2,0  | 1
          AMD    | ROCR_VISIBLE_DEVICES=2,3;CUDA_VISIBLE_DEVICES=2,3   | 23
          AMD    | HIP_VISIBLE_DEVICES=                                | ''
          AMD    | HIP_VISIBLE_DEVICES=1,1,2;CUDA_VISIBLE_DEVICES=0    | 12
          AMD    | HIP_VISIBLE_DEVICES=GPU-cc                          | 3
          AMD    | CUDA_VISIBLE_DEVICES=2                              | 2
          AMD    | GPU_DEVICE_ORDINAL=0,3                              | 03
          INTEL  | ZE_AFFINITY_MASK=                                   | 0123
          INTEL  | ZE_AFFINITY_MASK=3,9,1,1                            | 13
          INTEL  | ZE_AFFINITY_MASK=0.0,2                              | 2
          INTEL  | ZE_AFFINITY_MASK=0.0,2.1;ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE | 0
          """)
  void listsAreReadAsTheRuntimesReadThem(Vendor vendor, String settings, String expected) {
    Map<String, String> variables = new HashMap<>();
    for (String setting : settings.split(";", -1)) {
      String[] pair = setting.split("=", 2);
      variables.put(pair[0], pair[1]);
    }
    Hardware limited = VisibleGpus.within(four(vendor), variables);

    assertThat(indices(limited)).isEqualTo(expected);
    assertThat(limited.allGpus()).isEqualTo(four(vendor).gpus());
    assertThat(VisibleGpus.within(limited, variables)).isEqualTo(limited);
  }

  @ParameterizedTest
  @CsvSource({"NVIDIA, '0,3'", "NVIDIA, 'GPU-aa01,GPU-c'", "AMD, 'GPU-aa01,3'", "INTEL, '0,3'"})
  void aJobsListCountsAllGpusButStaysWithinTheNodes(Vendor vendor, String list) {
    Hardware node = VisibleGpus.within(four(vendor), Map.of(vendor.variable(), "2,3"));

    assertThat(indices(VisibleGpus.within(node, Map.of(vendor.variable(), list)))).isEqualTo("3");
    assertThat(VisibleGpus.within(node, Map.of())).isEqualTo(node);
  }

  @Test
  void theSourceNamesWhatHasLimitedTheGpus() {
    Map<String, String> both = Map.of("ROCR_VISIBLE_DEVICES", "1,2", "HIP_VISIBLE_DEVICES", "");

    assertThat(VisibleGpus.within(four(Vendor.AMD), both).gpuSource())
        .isEqualTo("found, limited by ROCR_VISIBLE_DEVICES=1,2 and an empty HIP_VISIBLE_DEVICES");
    assertThat(
            VisibleGpus.within(four(Vendor.AMD), Map.of("HIP_VISIBLE_DEVICES", "0,1,2,3"))
                .gpuSource())
        .isEqualTo("found");
  }

  @Test
  void amongUnlikeGpusTheSourceSaysHowIndicesWereRead() {
    List<Gpu> gpus = new ArrayList<>(four(Vendor.NVIDIA).gpus());
    gpus.set(0, Gpu.numbered(Vendor.NVIDIA, 0, "", Location.UNKNOWN, "Quadro P400"));
    Hardware unlike = four(Vendor.NVIDIA).withGpus(gpus, List.of(), "found");

    assertThat(VisibleGpus.within(unlike, Map.of("CUDA_VISIBLE_DEVICES", "1")).gpuSource())
        .endsWith("CUDA_VISIBLE_DEVICES=1 in the order of nvidia-smi");
    Map<String, String> ordered =
        Map.of("CUDA_VISIBLE_DEVICES", "1", "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
    assertThat(VisibleGpus.within(unlike, ordered).gpuSource()).endsWith("=1");
  }

  private static Hardware four(Vendor vendor) {
    List<Gpu> gpus = new ArrayList<>();
    for (String uuid : UUIDS) {
      var location = new Location("0000:1" + gpus.size() + ":00.0", OptionalInt.of(0), CpuSet.NONE);
      gpus.add(Gpu.numbered(vendor, gpus.size(), uuid, location, "model"));
    }
    return new Hardware(gpus, "found", List.of(), List.of(), 0);
  }

  private static String indices(Hardware hardware) {
    return hardware.gpus().stream().map(gpu -> String.valueOf(gpu.index())).collect(joining());
  }
}
