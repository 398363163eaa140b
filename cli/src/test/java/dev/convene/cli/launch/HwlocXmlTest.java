package dev.convene.cli.launch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.main.DryRun;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.NumaNode;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HwlocXmlTest {
  private static final String NVIDIA = "0302 [10de:20b0]";
  private static final String AMD = "0380 [1002:740f]";
  private static final String INTEL = "0380 [8086:0bd5]";

  /** Two packages of four cores. Each is a NUMA node, and has two L3 caches. */
  static String machine(String attributes, String first, String second) {
    return "<topology version='2.0'><object type='Machine' cpuset='0xff' "
        + attributes
        + ">"
        + onePackage(0, first)
        + onePackage(1, second)
        + "</object></topology>";
  }

  private static String onePackage(int index, String devices) {
    int mask = 0xf << (4 * index);
    StringBuilder xml = new StringBuilder("<object type='Package' cpuset='%#x'>".formatted(mask));
    xml.append(
        "<object type='NUMANode' os_index='%d' cpuset='%#x' local_memory='1073741824'/>"
            .formatted(8 * index, mask));
    for (int cpu = 4 * index; cpu < 4 * index + 4; cpu += 2) {
      xml.append("<object type='L3Cache' cpuset='%#x'>".formatted(3 << cpu));
      xml.append(
          "<object type='PU' cpuset='%#x'/><object type='PU' cpuset='%#x'/></object>"
              .formatted(1 << cpu, 2 << cpu));
    }
    return xml + "<object type='Bridge'>" + devices + "</object></object>";
  }

  static String pci(String bus, String type, String... children) {
    return "<object type='PCIDev' pci_busid='0000:%s.0' pci_type='%s [0000:0000] 00'>%s</object>"
        .formatted(bus.contains(":") ? bus : bus + ":00", type, String.join("", children));
  }

  static String os(String name, int type, String... infos) {
    StringBuilder xml =
        new StringBuilder("<object type='OSDev' name='" + name + "' osdev_type='" + type + "'>");
    for (int at = 0; at < infos.length; at += 2) {
      xml.append("<info name='" + infos[at] + "' value='" + infos[at + 1] + "'/>");
    }
    return xml + "</object>";
  }

  @Test
  void withoutOsDevicesGpusAreCountedByAddressAndDisplaysAreLeftOut() throws JobException {
    String displays =
        pci("02", "0300 [1a03:2000]")
            + pci("03", "0300 [1002:515e]")
            + pci("04", "0680 [10de:1af1]");
    String xml = machine("", pci("c1", "0300 [1002:66a1]") + displays, pci("13", AMD));

    assertThat(gpus(xml)).containsExactly("0 0000:13:00.0 8 4-7", "1 0000:c1:00.0 0 0-3");
    assertThat(read(machine("", displays, "")).hardware().gpuSource())
        .isEqualTo("'f' describes no GPU");
  }

  @ParameterizedTest
  @CsvSource({"rsmi10, rsmi2", "opencl1d10, opencl1d2", "renderD130, renderD129"})
  void amdsAreInTheOrderOfTheirOsDevices(String later, String earlier) throws JobException {
    String xml =
        machine("", pci("13", AMD, os(later, 1)), pci("c1", AMD, os(earlier, 1, "AMDUUID", "abc")));

    assertThat(gpus(xml)).containsExactly("0 0000:c1:00.0 8 4-7", "1 0000:13:00.0 0 0-3");
    assertThat(read(xml).hardware().gpus())
        .map(Gpu::uuid)
        .containsExactly("GPU-0000000000000abc", "");
  }

  @Test
  void nvidiasAreInTheOrderOfAddressesIfTheRuntimeSawThem() throws JobException {
    String xml =
        machine(
            "",
            pci("18", NVIDIA, os("card1", 1))
                + pci("19", NVIDIA, os("cuda1", 5), os("nvml0", 1, "NVIDIAUUID", "GPU-a")),
            pci("e7", NVIDIA, os("cuda0", 5)));

    assertThat(gpus(xml)).containsExactly("0 0000:19:00.0 0 0-3", "1 0000:e7:00.0 8 4-7");
    assertThat(read(xml).hardware().gpus().getFirst().uuid()).isEqualTo("GPU-a");
  }

  @Test
  void intelsTilesAreGpusAndTheProcessorsGpuIsLeftOut() throws JobException {
    String xml =
        machine(
            "",
            pci("00:02", "0300 [8086:4680]", os("ze1", 5)),
            pci("9a", INTEL, os("ze0", 5, "LevelZeroSubdevices", "2")));

    assertThat(gpus(xml)).containsExactly("0 0000:9a:00.0 8 4-7", "1 0000:9a:00.0 8 4-7");
  }

  @Test
  void networkCardsHaveTheNamesOfTheirOsDevicesOrElseTheirAddresses() throws JobException {
    String xml =
        machine(
            "",
            pci(
                "11",
                "0207 [15b3:101b]",
                os("ib0", 2, "Address", "00:11"),
                os("mlx5_0", 3, "NodeGUID", "a", "SysImageGUID", "b")),
            pci("21", "0207 [15b3:101b]")
                + pci("22", "0200 [8086:1521]")
                + pci("23", "0108 [144d:a808]"));

    assertThat(read(xml).hardware().cards())
        .map(
            card ->
                card.name()
                    + " "
                    + card.rdma()
                    + " "
                    + card.address()
                    + " "
                    + card.location().cpus())
        .containsExactly(
            "mlx5_0 true a::b 0-3",
            "ib0 false 00:11 0-3",
            "0000:21:00.0 true  4-7",
            "0000:22:00.0 false  4-7");
  }

  @Test
  void onlyTheAllowedCpusAndNumaNodesCount() throws JobException {
    DryRun.Machine machine =
        read(machine("allowed_cpuset='0xee' allowed_nodeset='0x100'", pci("18", NVIDIA), ""));

    assertThat(machine.cpus()).hasToString("1-3,5-7");
    assertThat(machine.hardware().numaNodes()).map(NumaNode::number).containsExactly(8);
    assertThat(machine.hardware().memory()).isEqualTo(1L << 30);
    assertThat(machine.hardware().gpus().getFirst().location().cpus()).hasToString("0-3");
    assertThatThrownBy(() -> read(machine("allowed_cpuset='0x100'", "", "")))
        .hasMessage("'f' has none of its CPUs in its allowed_cpuset");
  }

  @Test
  void bytesThatAreNotUtf8AreRefusedAsCharacters() {
    byte[] latin1 = "<topology a='\u00e9'/>".getBytes(ISO_8859_1);

    assertThatThrownBy(() -> HwlocXml.read("f", latin1))
        .hasMessageContainingAll("'f' is not hwloc's XML", "invalid XML character");
  }

  @Test
  void hwloc1HasOtherTypesAndMayHaveNoNumaNode() throws JobException {
    String xml =
        """
        <topology><object type="Machine" cpuset="0x3" allowed_cpuset="0x3" allowed_nodeset="0xf...f" local_memory="4096">
        <object type="Socket" cpuset="0x3"><object type="Cache" depth="3" cpuset="0x3">
        <object type="Cache" depth="2" cpuset="0x1"><object type="PU" cpuset="0x1"/></object>
        <object type="Cache" depth="2" cpuset="0x2"><object type="PU" cpuset="0x2"/></object>
        </object></object><object type="Bridge">%s</object></object></topology>
        """
            .formatted(pci("18", NVIDIA));

    assertThat(read(xml).parts().get(Level.L2CACHE)).hasToString("[0, 1]");
    assertThat(read(xml).parts().get(Level.L3CACHE)).hasToString("[0-1]");
    assertThat(read(xml).hardware().memory()).isEqualTo(4096);
    assertThat(gpus(xml)).containsExactly("0 0000:18:00.0 0 0-1");
  }

  private static List<String> gpus(String xml) throws JobException {
    return read(xml).hardware().gpus().stream()
        .map(
            gpu ->
                gpu.id()
                    + " "
                    + gpu.location().pci()
                    + " "
                    + gpu.location().numa().orElse(-1)
                    + " "
                    + gpu.location().cpus())
        .toList();
  }

  private static DryRun.Machine read(String xml) throws JobException {
    return HwlocXml.read("f", xml.getBytes(UTF_8));
  }
}
