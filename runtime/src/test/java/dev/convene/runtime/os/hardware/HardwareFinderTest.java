package dev.convene.runtime.os.hardware;

import static dev.convene.runtime.os.hardware.SysfsTree.KFD;
import static dev.convene.runtime.os.hardware.SysfsTree.device;
import static dev.convene.runtime.os.hardware.SysfsTree.information;
import static dev.convene.runtime.os.hardware.SysfsTree.nvidiaUuid;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hardware.Location;
import dev.convene.runtime.plan.hardware.NumaNode;
import dev.convene.runtime.plan.hardware.Vendor;
import dev.convene.runtime.plan.hardware.VisibleGpus;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HardwareFinderTest {
  private static final long GIB = 1L << 30;

  private final SysfsTree tree;

  HardwareFinderTest(@TempDir Path root) {
    tree = SysfsTree.host(root);
  }

  @Test
  void aServiceProcessorsDisplayIsNoGpu() {
    assertThat(find().gpus()).isEmpty();
    assertThat(find().gpuSource()).isEqualTo("sysfs shows no GPU");
  }

  @Test
  void aGpuWithoutItsVendorsDriverIsNamed() {
    tree.pci("0000:3b:00.0", "030200", "10de", 0, "nouveau").file("dev/nvidia0", "");

    assertThat(find().gpus()).isEmpty();
    assertThat(find().gpuSource()).contains("no compute driver", "0000:3b:00.0");
  }

  @Test
  void nvidiasAreCountedByPciAddressAndNotByMinorNumber() {
    threeNvidias();

    assertThat(gpus())
        .containsExactly("0 0000:3b:00.0 0-3", "1 0000:af:00.0 8-11", "2 10000:01:00.0 12-15");
    Gpu first = find().gpus().getFirst();
    assertThat(first.uuid()).isEqualTo(nvidiaUuid(2));
    assertThat(first.model()).isEqualTo("NVIDIA A100-SXM4-40GB");
    assertThat(find().gpus().get(1).location().numa()).hasValue(2);
  }

  @Test
  void underADeviceCgroupOnlyTheGpusThatOpenAreCounted() {
    threeNvidias().without("dev/nvidia2");

    assertThat(gpus()).containsExactly("0 0000:af:00.0 8-11", "1 10000:01:00.0 12-15");
    assertThat(gpus("CUDA_VISIBLE_DEVICES=1")).containsExactly("1 10000:01:00.0 12-15");
    assertThat(find("CUDA_VISIBLE_DEVICES=1").gpuSource())
        .isEqualTo(
            "found in /proc/driver/nvidia, without 1 whose device files do not open,"
                + " limited by CUDA_VISIBLE_DEVICES=1");
    // Slurm's own list counts the GPUs that do not open too.
    assertThat(gpus("SLURM_JOB_GPUS=1")).hasSize(2);
  }

  @Test
  void aListIsNotBelievedIfNoGpuOpens() {
    threeNvidias().without("dev/nvidia0").without("dev/nvidia1").without("dev/nvidia2");

    assertThat(gpus("CUDA_VISIBLE_DEVICES=0,1")).isEmpty();
  }

  @Test
  void deviceFilesThatCudaWillMakeCountAsOpen() {
    tree.nvidia("0000:3b:00.0", 0, 0).without("dev/nvidia0").without("dev/nvidiactl");
    assertThat(gpus()).isEmpty();

    tree.file("usr/bin/nvidia-modprobe", "");
    assertThat(gpus()).containsExactly("0 0000:3b:00.0 0-3");
  }

  @Test
  void anExcludedGpuIsNotCounted() {
    threeNvidias().file(information("0000:3b:00.0"), "Device Minor: \t 2\nGPU Excluded:\t Yes");

    assertThat(gpus()).containsExactly("0 0000:af:00.0 8-11", "1 10000:01:00.0 12-15");
  }

  @Test
  void aUuidThatTheDriverDoesNotShowYetIsPassedOn() {
    tree.nvidia("0000:3b:00.0", 0, 0)
        .file(information("0000:3b:00.0"), "GPU UUID: \t GPU-????????-????\nDevice Minor: \t 0");

    assertThat(find().gpus().getFirst().uuid()).isEmpty();
    assertThat(gpus("CUDA_VISIBLE_DEVICES=GPU-1234")).containsExactly("GPU-1234 0000:3b:00.0 0-3");
  }

  @Test
  void aSandboxWithOnlyDeviceFilesHasGpusWithoutLocality() {
    tree.file("proc/driver/nvidia/params", "").file("dev/nvidia3", "").file("dev/nvidia-uvm", "");

    assertThat(find().gpus()).containsExactly(new Gpu(Vendor.NVIDIA, 0, "0", "", Location.UNKNOWN));
  }

  @Test
  void migInstancesStandForTheirGpu() {
    threeNvidias().migInstance(0, 1, 13).migInstance(0, 2, 22).migInstance(0, 10, 94);
    tree.without("dev/nvidia-caps/nvidia-cap22");
    String mig = "MIG-" + nvidiaUuid(0);

    assertThat(find().gpus())
        .extracting(Gpu::id)
        .containsExactly(nvidiaUuid(2), mig + "/1/0", mig + "/10/0", nvidiaUuid(1));
    assertThat(gpus("CUDA_VISIBLE_DEVICES=1")).hasSize(2).allMatch(gpu -> gpu.startsWith(mig));
    assertThat(gpus("CUDA_VISIBLE_DEVICES=2"))
        .containsExactly(nvidiaUuid(1) + " 10000:01:00.0 12-15");
    assertThat(gpus("CUDA_VISIBLE_DEVICES=MIG-GPU-0f2e/10/0"))
        .containsExactly(mig + "/10/0 0000:af:00.0 8-11");
    assertThat(gpus("CUDA_VISIBLE_DEVICES=MIG-aa11,MIG-bb22"))
        .containsExactly("MIG-aa11 0000:af:00.0 8-11", "MIG-bb22 0000:af:00.0 8-11");
  }

  @Test
  void aMigUuidHasNoLocalityIfSeveralGpusCouldHaveIt() {
    threeNvidias().migInstance(0, 1, 13).migInstance(1, 1, 148);

    assertThat(find("CUDA_VISIBLE_DEVICES=MIG-aa11").gpus())
        .extracting(Gpu::location)
        .containsExactly(Location.UNKNOWN);
  }

  @Test
  void amdsAreCountedInTheOrderOfKfdsNodes() {
    threeAmds();

    assertThat(gpus())
        .containsExactly("0 0000:c1:00.0 12-15", "1 0000:13:00.0 4-7", "2 0001:02:00.0 0-3");
    assertThat(find().gpus().getFirst().uuid()).isEqualTo("GPU-f00000000000ab02");
    assertThat(find().gpus()).allMatch(gpu -> gpu.vendor() == Vendor.AMD);
  }

  @Test
  void anAmdGpuThatIsRefusedIsNotCounted() {
    threeAmds().without("dev/dri/renderD130");
    assertThat(gpus()).containsExactly("0 0000:13:00.0 4-7", "1 0001:02:00.0 0-3");

    tree.without(KFD + "9/properties");
    assertThat(gpus()).containsExactly("0 0001:02:00.0 0-3");
    assertThat(find().gpuSource()).contains("without 2");
  }

  @Test
  void thePartitionsOfAnAmdGpuShareItsAddress() {
    tree.pci("0000:0c:00.0", "120000", "1002", 1, "amdgpu");
    tree.pci("0000:0c:00.1", "040300", "1002", 1, "snd_hda_intel");
    tree.kfdCpu(0).kfdGpu(1, 0, 0x0c00).kfdGpu(2, 0, 0x0c01).kfdGpu(3, 0, 0x0c02);

    assertThat(gpus())
        .containsExactly("0 0000:0c:00.0 4-7", "1 0000:0c:00.0 4-7", "2 0000:0c:00.0 4-7");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          A=1                                                     | 0@18 1@18 2@9a 3@9a
          ZE_FLAT_DEVICE_HIERARCHY=COMBINED ZE_AFFINITY_MASK=3,0  | 0@18 3@9a
          ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE                      | 0.0@18 0.1@18 1.0@9a 1.1@9a
          ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE ZE_AFFINITY_MASK=1   | 1.0@9a 1.1@9a
          ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE ZE_AFFINITY_MASK=0.1 | 0.1@18
          ZE_ENABLE_PCI_ID_DEVICE_ORDER=1                         | 1@18 2@18 3@9a 4@9a
          ZE_AFFINITY_MASK=4                                      | 4@00
          SLURM_JOB_GPUS=1                                        | 2@9a 3@9a
          """)
  void intelsTilesAreCountedAsLevelZeroDoes(String variables, String expected) {
    tree.intel("0000:00:02.0", -1, 0, "i915", "drm/card0/gt/gt0", "drm/card0/gt/gt1");
    tree.intel("0000:9a:00.0", 2, 1, "xe", "tile0", "tile1");
    tree.intel("0000:18:00.0", 0, 2, "i915", "drm/card2/gt/gt0", "drm/card2/gt/gt1");

    assertThat(find(variables).gpus())
        .map(gpu -> gpu.id() + "@" + gpu.location().pci().substring(5, 7))
        .containsExactly(expected.split(" ", -1));
  }

  @Test
  void aProcessorsGpuIsUsedOnlyIfItIsAlone() {
    tree.intel("0000:00:02.0", -1, 0, "i915", "drm/card0/gt/gt0", "drm/card0/gt/gt1");
    assertThat(gpus()).containsExactly("0 0000:00:02.0 0-15");

    tree.nvidia("0000:3b:00.0", 0, 0);
    assertThat(gpus("ZE_AFFINITY_MASK=0")).containsExactly("0 0000:3b:00.0 0-3");
    assertThat(gpus("CUDA_VISIBLE_DEVICES=")).isEmpty();
  }

  @Test
  void ofTwoVendorsTheOneWithAVariableOrWithMoreGpusIsTaken() {
    threeAmds().nvidia("0000:3b:00.0", 0, 0);

    assertThat(find().gpus()).hasSize(3);
    assertThat(gpus("CUDA_VISIBLE_DEVICES=0")).containsExactly("0 0000:3b:00.0 0-3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          CUDA_VISIBLE_DEVICES=3,1 ROCR_VISIBLE_DEVICES=3,1   | NVIDIA | 3 1
          CUDA_VISIBLE_DEVICES=GPU-ab,MIG-cd,-1,0             | NVIDIA | GPU-ab MIG-cd
          ROCR_VISIBLE_DEVICES=2,3 HIP_VISIBLE_DEVICES=1      | AMD    | 3
          HIP_VISIBLE_DEVICES=4,5                             | AMD    | 4 5
          ZE_AFFINITY_MASK=0.0,x,0.1                          | INTEL  | 0.0 0.1
          SLURM_STEP_GPUS=2 SLURM_JOB_GPUS=1,2                | NVIDIA | 2
          SLURM_GPUS_ON_NODE=2                                | NVIDIA | 0 1
          """)
  void whereSysfsShowsNoneAListIsTaken(String variables, Vendor vendor, String ids) {
    Hardware found = find(variables);

    assertThat(found.gpus()).map(Gpu::id).containsExactly(ids.split(" ", -1));
    assertThat(found.gpus())
        .allMatch(gpu -> gpu.vendor() == vendor && gpu.location().equals(Location.UNKNOWN));
    assertThat(found.gpuSource()).startsWith("taken from ").contains("sysfs shows no GPU");
  }

  @Test
  void slurmsAllocationHoldsWithoutAVendorsVariable() {
    threeNvidias();

    assertThat(gpus("SLURM_JOB_GPUS=0,2"))
        .containsExactly("0 0000:3b:00.0 0-3", "2 10000:01:00.0 12-15");
    assertThat(gpus("SLURM_JOB_GPUS=0,2 CUDA_VISIBLE_DEVICES=2")).hasSize(1);
  }

  @Test
  void aDeviceOnANodeWithoutCpusGetsTheNearest() {
    tree.nvidia("0000:3b:00.0", 4, 0).file(device("0000:3b:00.0") + "/local_cpulist", "");
    tree.node(4, "", 1 << 20).file("sys/devices/system/node/node4/distance", "80 80 40 40 10");

    assertThat(gpus()).containsExactly("0 0000:3b:00.0 8-15");
  }

  @Test
  void networkCardsAreThoseOnThePciBus() {
    tree.rdma("mlx5_0", "0000:af:00.0", 3, "0c42:a103:0000:0002");
    tree.netInterface("ib0", device("0000:af:00.0"), "00:11");
    tree.pci("0000:04:00.0", "020000", "1af4", -1, "virtio-pci");
    tree.netInterface("eth0", device("0000:04:00.0") + "/virtio1", "02:00:00:00:00:01");
    tree.pci("0000:00:14.0", "0c0330", "8086", 0, "xhci_hcd");
    tree.netInterface("usb0", device("0000:00:14.0") + "/usb1/1-1/1-1:1.0", "02:00:00:00:00:02");
    tree.file("sys/class/net/lo/address", "00:00:00:00:00:00");

    assertThat(find().cards())
        .map(
            card ->
                String.join(
                    " ",
                    card.name(),
                    card.rdma() ? "rdma" : "net",
                    card.location().pci(),
                    card.address(),
                    "[" + card.packageCpus() + "]"))
        .containsExactly(
            "eth0 net 0000:04:00.0 02:00:00:00:00:01 []",
            "mlx5_0 rdma 0000:af:00.0 0c42:a103:0000:0002::0c42:a103:0000:0001 [8-15]",
            "ib0 net 0000:af:00.0 00:11 [8-15]");
  }

  @Test
  void numaNodesHaveCpusAndMemoryThatIsAllowed() {
    tree.node(1, "4-7", 0).node(10, "", 1 << 20);
    tree.file("proc/self/status", "Mems_allowed_list:\t1-10");

    assertThat(find().numaNodes()).map(NumaNode::number).containsExactly(2, 3);
    assertThat(find().numaNodes().getFirst().cpus()).hasToString("8-11");
    assertThat(find().numaNodes().getFirst().memory()).isEqualTo(16 * GIB);
  }

  @Test
  void memoryIsWithinTheLimitsOfAllCgroupsAbove() {
    assertThat(find().memory()).isEqualTo(64 * GIB);

    tree.file("proc/self/cgroup", "0::/slurm/job_7/step_0");
    tree.file(
        "proc/self/mountinfo", "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw");
    tree.file("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max");
    tree.file("sys/fs/cgroup/slurm/job_7/memory.max", String.valueOf(8 * GIB));
    assertThat(find().memory()).isEqualTo(8 * GIB);
  }

  @Test
  void aContainerHasItsOwnCgroupOfVersion1AtTheMountPoint() {
    tree.file("proc/self/cgroup", "5:cpu:/other\n4:memory:/docker/c1");
    tree.file(
        "proc/self/mountinfo",
        "40 36 0:36 /docker/c1 /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory");
    tree.file("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
    assertThat(find().memory()).isEqualTo(64 * GIB);

    tree.file("sys/fs/cgroup/memory/memory.limit_in_bytes", String.valueOf(2 * GIB));
    assertThat(find().memory()).isEqualTo(2 * GIB);
  }

  @ParameterizedTest
  @CsvSource({
    "SLURM_MEM_PER_NODE=4096, 4",
    "SLURM_MEM_PER_NODE=0, 64",
    "SLURM_MEM_PER_NODE=999999, 64",
    "SLURM_MEM_PER_CPU=1024 SLURM_CPUS_ON_NODE=6, 6",
    "SLURM_MEM_PER_GPU=5120 SLURM_GPUS_ON_NODE=2, 10"
  })
  void memoryIsWithinSlurmsAllocation(String variables, long gibibytes) {
    assertThat(find(variables).memory()).isEqualTo(gibibytes * GIB);
  }

  @Test
  void aHostWithNoFilesHasNothing(@TempDir Path empty) {
    assertThat(new SysfsTree(empty).find(Map.of()))
        .isEqualTo(new Hardware(List.of(), "sysfs shows no GPU", List.of(), List.of(), 0));
  }

  private SysfsTree threeNvidias() {
    return tree.nvidia("0000:af:00.0", 2, 0)
        .nvidia("10000:01:00.0", 3, 1)
        .nvidia("0000:3b:00.0", 0, 2);
  }

  private SysfsTree threeAmds() {
    tree.pci("0000:c1:00.0", "038000", "1002", 3, "amdgpu").kfdGpu(2, 0, 0xc100);
    tree.pci("0000:13:00.0", "030000", "1002", 1, "amdgpu").kfdGpu(9, 0, 0x1300);
    tree.pci("0001:02:00.0", "120000", "1002", 0, "amdgpu").kfdGpu(10, 1, 0x0200);
    return tree.kfdCpu(0).kfdCpu(1);
  }

  private List<String> gpus(String... variables) {
    return find(variables).gpus().stream()
        .map(gpu -> gpu.id() + " " + gpu.location().pci() + " " + gpu.location().cpus())
        .toList();
  }

  /** Also checks that the same variables, as those of a job, change nothing more. */
  private Hardware find(String... variables) {
    Map<String, String> environment = new HashMap<>();
    for (String line : variables) {
      for (String setting : line.split(" ", -1)) {
        String[] pair = setting.split("=", 2);
        environment.put(pair[0], pair[1]);
      }
    }
    Hardware found = tree.find(environment);
    assertThat(VisibleGpus.within(found, environment)).isEqualTo(found);
    return found;
  }
}
