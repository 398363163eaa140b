package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Ranks learn which network card is nearest. The cards exist only in a mount namespace's sysfs. */
@Sandboxed
class DeviceDistancesTest {
  /**
   * CPUs 0 and 1 are two cores of a package. Buses 11 and 21 are near CPU 1, and 12 and 22 near CPU
   * 0.
   */
  private static final String SYSFS =
      """
      set -e
      mount -t tmpfs none /sys/class
      mount -t tmpfs none /sys/bus/pci/devices
      for cpu in 0 1; do
        echo $cpu >core$cpu
        echo 0-1 >package
        mount --bind core$cpu /sys/devices/system/cpu/cpu$cpu/topology/thread_siblings_list
        mount --bind package /sys/devices/system/cpu/cpu$cpu/topology/core_siblings_list
      done
      card() {
        device=/sys/bus/pci/devices/0000:$1:00.0
        mkdir -p $device /sys/class/$3
        echo $2 >$device/local_cpulist
        ln -s $device /sys/class/$3/device
        cd /sys/class/$3
        echo 02:00:00:00:00:$1 >address
        echo 0c42:a103:0000:00$1 | tee node_guid >sys_image_guid
        cd "$OLDPWD"
      }
      card 11 1 infiniband/mlx5_0
      card 12 0 infiniband/mlx5_1
      card 21 1 net/hsi0
      card 22 0 net/hsi1
      exec taskset -c 0,1 convene "$@"
      """;

  /** The same cards with no locality, so that only the launcher's distances can tell them apart. */
  private static final String HWLOC =
      """
      <?xml version="1.0" encoding="UTF-8"?>
      <!DOCTYPE topology SYSTEM "hwloc2.dtd">
      <topology version="2.0">
      <object type="Machine" os_index="0" cpuset="0x3" complete_cpuset="0x3" allowed_cpuset="0x3" %1$s allowed_nodeset="0x1">
      <object type="NUMANode" os_index="0" cpuset="0x3" complete_cpuset="0x3" %1$s/>
      <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" %1$s/>
      <object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" %1$s/>
      %2$s</object>
      </topology>
      """
          .formatted(
              "nodeset=\"0x1\" complete_nodeset=\"0x1\"",
              card(11, "mlx5_0", 3)
                  + card(12, "mlx5_1", 3)
                  + card(21, "hsi0", 2)
                  + card(22, "hsi1", 2));

  @ParameterizedTest
  @EnumSource
  void libpmixReadsThem(Libpmix libpmix, Sandbox sandbox) {
    Command job =
        convene(sandbox).with("-n", 2, "--map-by", "auto", libpmix.compile("device_distances"));

    assertThat(job.run().expect(0).lines())
        .containsExactlyInAnyOrder(
            "0/2 rdma mlx5_0 fab://0c42:a103:0000:0011::0c42:a103:0000:0011 2-2",
            "0/2 rdma mlx5_1 fab://0c42:a103:0000:0012::0c42:a103:0000:0012 1-1",
            "0/2 net hsi0 ipv4://02:00:00:00:00:21 2-2",
            "0/2 net hsi1 ipv4://02:00:00:00:00:22 1-1",
            "1/2 rdma mlx5_0 fab://0c42:a103:0000:0011::0c42:a103:0000:0011 1-1",
            "1/2 rdma mlx5_1 fab://0c42:a103:0000:0012::0c42:a103:0000:0012 2-2",
            "1/2 net hsi0 ipv4://02:00:00:00:00:21 1-1",
            "1/2 net hsi1 ipv4://02:00:00:00:00:22 2-2");
  }

  @Test
  void aJobThatNeedsNoHardwareHasNone(Sandbox sandbox) {
    Command job =
        convene(sandbox).with("-n", 2, "--bind-to", "core", Libpmix.V5.compile("device_distances"));

    assertThat(job.run().expect(0).lines()).containsExactlyInAnyOrder("0/2 none", "1/2 none");
  }

  @Test
  void openMpiChoosesTheNearestCardByThem(Sandbox sandbox) {
    Peers.debian("/usr/include/rdma/fabric.h");
    Path program = Mpi.OPEN_MPI_5.compile("nearest_card");
    Command convene =
        convene(sandbox)
            .env("HWLOC_XMLFILE", sandbox.write("cards.xml", HWLOC))
            .env("HWLOC_THISSYSTEM", 1)
            .env("OMPI_MCA_pml", "ob1")
            .env("OMPI_MCA_btl", "self,sm")
            .with("-n", 2);

    assertThat(convene.with("--map-by", "auto", program, 11, 12).run().expect(0).lines())
        .containsExactlyInAnyOrder("0/2 12", "1/2 11");
    assertThat(convene.with("--map-by", "auto", program, 21, 22).run().expect(0).lines())
        .containsExactlyInAnyOrder("0/2 22", "1/2 21");
    // With no distances, the ranks take the cards in turn.
    assertThat(convene.with("--bind-to", "core", program, 11, 12).run().expect(0).lines())
        .containsExactlyInAnyOrder("0/2 11", "1/2 12");
  }

  private static Command convene(Sandbox sandbox) {
    Command unshare = sandbox.command("unshare", "--map-root-user", "--mount");
    assumeTrue(
        unshare.with("test", "-d", "/sys/bus/pci/devices").run().status() == 0,
        "namespaces cannot be made, or there is no PCI bus");
    return unshare.script(SYSFS);
  }

  private static String card(int bus, String name, int type) {
    return """
        <object type="PCIDev" pci_busid="0000:%1$d:00.0" pci_type="0207 [15b3:101b] [15b3:0006] 00">
        <object type="OSDev" name="%2$s" osdev_type="%3$d">
        <info name="NodeGUID" value="0c42:a103:0000:00%1$d"/>
        <info name="SysImageGUID" value="0c42:a103:0000:00%1$d"/>
        <info name="Address" value="02:00:00:00:00:%1$d"/>
        </object>
        </object>
        """
        .formatted(bus, name, type);
  }
}
