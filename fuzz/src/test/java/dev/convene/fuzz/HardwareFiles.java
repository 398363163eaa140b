package dev.convene.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.os.hardware.SysfsTree;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hardware.VisibleGpus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The search for hardware. The input's first line is the number of one of a few files of an
 * invented host, the second has variables, and the rest replaces that file.
 */
final class HardwareFiles implements FuzzTarget {
  private static final String NVIDIA = "nvidia/" + SysfsTree.information("0000:3b:00.0");
  private static final String AMD = "amd/" + SysfsTree.KFD + "1/properties";
  private static final String INTEL =
      "intel/" + SysfsTree.device("0000:18:00.0") + "/local_cpulist";
  private static final String MOUNTS = "none/proc/self/mountinfo";
  private static final String CGROUP = "none/proc/self/cgroup";
  private static final List<String> FILES = List.of(NVIDIA, AMD, INTEL, MOUNTS, CGROUP);

  private final Path hosts = Scratch.folder();

  HardwareFiles() {
    host("nvidia").nvidia("0000:3b:00.0", 0, 1).nvidia("0000:af:00.0", 2, 0).migInstance(0, 1, 13);
    host("amd").kfdCpu(0).kfdGpu(1, 0, 0xc100).kfdGpu(2, 0, 0x1300);
    host("intel")
        .intel("0000:18:00.0", 0, 1, "xe", "tile0", "tile1")
        .intel("0000:00:02.0", -1, 0, "i915");
    host("none")
        .file("proc/self/cgroup", "4:memory:/a/b\n0::/a")
        .file("proc/self/mountinfo", "40 36 0:36 /a /sys/fs/cgroup rw - cgroup cgroup rw,memory");
  }

  @Override
  public List<byte[]> seeds() throws IOException {
    return Stream.of(
            seed(NVIDIA, "CUDA_VISIBLE_DEVICES=MIG-GPU-0f2e/1/0,MIG-ab,GPU-1f SLURM_JOB_GPUS=0"),
            seed(AMD, "ROCR_VISIBLE_DEVICES=1,GPU-f00000000000ab01 HIP_VISIBLE_DEVICES=1,0"),
            seed(INTEL, "ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE ZE_AFFINITY_MASK=0.1,1"),
            seed(MOUNTS, "CUDA_VISIBLE_DEVICES=3,GPU-a,1 SLURM_MEM_PER_CPU=9 SLURM_CPUS_ON_NODE=2"),
            seed(CGROUP, "ZE_AFFINITY_MASK=0.1,2 SLURM_GPUS_ON_NODE=2"))
        .map(RawText::encode)
        .toList();
  }

  @Override
  public boolean read(byte[] input) throws IOException {
    String[] parts = RawText.decode(input).split("\n", 3);
    int which = parts[0].length() == 1 ? parts[0].charAt(0) - '0' : -1;
    if (parts.length < 3 || which < 0 || which >= FILES.size()) {
      return false;
    }
    Map<String, String> variables = new HashMap<>();
    for (String setting : parts[1].split(" ", -1)) {
      String[] pair = setting.split("=", 2);
      variables.put(pair[0], pair[pair.length - 1]);
    }
    Path file = hosts.resolve(FILES.get(which));
    byte[] whole = Files.readAllBytes(file);
    Scratch.write(file, RawText.encode(parts[2]));
    try {
      Hardware found =
          new SysfsTree(hosts.resolve(Path.of(FILES.get(which)).getName(0))).find(variables);
      assertThat(found.allGpus()).map(Gpu::index).doesNotHaveDuplicates();
      assertThat(found.gpus()).map(Gpu::id).doesNotHaveDuplicates();
      assertThat(VisibleGpus.within(found, variables).gpus()).isEqualTo(found.gpus());
      return !found.gpus().isEmpty();
    } finally {
      Scratch.write(file, whole);
    }
  }

  private SysfsTree host(String name) {
    return SysfsTree.host(hosts.resolve(name));
  }

  private String seed(String file, String variables) throws IOException {
    return FILES.indexOf(file) + "\n" + variables + "\n" + Files.readString(hosts.resolve(file));
  }
}
