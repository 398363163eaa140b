package dev.convene.runtime.os.probe;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.core.inspect.RankGpu.Load;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Location;
import dev.convene.runtime.plan.hardware.Vendor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Scripts stand in for the vendors' tools. */
class GpuLoadsTest {
  private final Path directory;
  private Duration limit = Duration.ofMinutes(1);

  GpuLoadsTest(@TempDir Path directory) {
    this.directory = directory;
  }

  @Test
  void nvidiasAreFoundByUuidOrAddressOrElseByIndex() throws IOException {
    tool(
        "nvidia-smi",
        """
        echo 'WARNING: infoROM is corrupted'
        echo '0, GPU-aa11, 00000000:3B:00.0, 10, 100, 1000'
        echo '1, GPU-bb22, 00000000:AF:00.0, [N/A], 200, 2000'
        echo '2, GPU-cc33, 00010000:01:00.0, 30, 300, 3000'
        """);

    assertThat(
            loads(
                Gpu.numbered(Vendor.NVIDIA, 0, "GPU-cc", Location.UNKNOWN, ""),
                gpu(Vendor.NVIDIA, 7, "0000:af:00.0"),
                gpu(Vendor.NVIDIA, 8, "10000:01:00.0"),
                gpu(Vendor.NVIDIA, 0, ""),
                gpu(Vendor.NVIDIA, 9, "0000:3b:00.0").withId("MIG-GPU-aa11/1/0")))
        .containsExactly("30 300 3000", "-1 200 2000", "30 300 3000", "10 100 1000", "-1 -1 -1");
  }

  @Test
  void amdsAreReadFromSysfs() throws IOException {
    Path device = Files.createDirectory(directory.resolve("0000:c1:00.0"));
    Files.writeString(device.resolve("gpu_busy_percent"), "42\n");
    Files.writeString(device.resolve("mem_info_vram_used"), "5368709120\n");
    Files.writeString(device.resolve("mem_info_vram_total"), "68702699520\n");

    assertThat(loads(gpu(Vendor.AMD, 0, "0000:c1:00.0"), gpu(Vendor.AMD, 1, "0000:c6:00.0")))
        .containsExactly("42 5120 65520", "-1 -1 -1");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-n", "--number"})
  void intelsTilesHaveTheLoadOfTheirCard(String count) throws IOException {
    tool(
        "xpu-smi",
        "test \"$1 $2 $4 $5 $6 $7\" = 'dump -d --metrics 0,18 "
            + count
            + " 1' || exit 2\n"
            + """
            echo 'Timestamp, DeviceId, GPU Utilization (%), GPU Memory Used (MiB)'
            case $3 in
              0000:18:00.0) echo '06:14:46.000,    0, 55.50, 2048.25' ;;
              *) echo '06:14:46.000,    1,  N/A, 12.00' ;;
            esac
            """);

    assertThat(
            loads(
                gpu(Vendor.INTEL, 0, "0000:18:00.0"),
                gpu(Vendor.INTEL, 1, "0000:18:00.0"),
                gpu(Vendor.INTEL, 2, "0000:9a:00.0")))
        .containsExactly("55 2048 -1", "55 2048 -1", "-1 12 -1");
  }

  @Test
  void withoutTheToolNothingIsKnown() throws IOException {
    assertThat(loads(gpu(Vendor.NVIDIA, 0, ""))).containsExactly("-1 -1 -1");
    assertThat(loads(gpu(Vendor.INTEL, 0, "0000:18:00.0"))).containsExactly("-1 -1 -1");
  }

  @Test
  void aToolThatHangsIsGivenUp() throws IOException {
    tool("nvidia-smi", "exec /bin/sleep 60");
    limit = Duration.ZERO;

    assertThatThrownBy(() -> loads(gpu(Vendor.NVIDIA, 0, "")))
        .hasMessage("nvidia-smi has not answered in 0 s");
  }

  private void tool(String name, String script) throws IOException {
    Path file = Files.writeString(directory.resolve(name), "#!/bin/sh\n" + script);
    assertThat(file.toFile().setExecutable(true)).isTrue();
  }

  private List<String> loads(Gpu... gpus) throws IOException {
    Map<Gpu, Load> loads =
        new GpuLoads(new VendorTools(limit), directory)
            .of(List.of(gpus), Map.of("PATH", directory.toString()));
    return Stream.of(gpus)
        .map(gpu -> loads.getOrDefault(gpu, Load.UNKNOWN))
        .map(
            load ->
                load.percent().orElse(-1)
                    + " "
                    + load.usedMebibytes().orElse(-1)
                    + " "
                    + load.totalMebibytes().orElse(-1))
        .toList();
  }

  private static Gpu gpu(Vendor vendor, int index, String pci) {
    return Gpu.numbered(vendor, index, "", new Location(pci, OptionalInt.empty(), CpuSet.NONE), "");
  }
}
