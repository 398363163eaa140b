package dev.convene.runtime.plan.hardware;

import dev.convene.runtime.job.CpuSet;

/**
 * A network card on the PCI bus.
 *
 * @param name Linux's name of it, such as {@code mlx5_0} or {@code eth0}
 * @param rdma whether that is the name of an RDMA device, and not of a network interface
 * @param address the link address of an interface. For an RDMA device, the GUIDs of its node and of
 *     its system image, with {@code ::} between them. Empty if it is not known
 * @param packageCpus all CPUs of its package, allowed or not; empty if that is not known
 */
public record NetworkCard(
    String name, boolean rdma, Location location, String address, CpuSet packageCpus) {
  public NetworkCard(String name, boolean rdma, Location location) {
    this(name, rdma, location, "", CpuSet.NONE);
  }
}
