package dev.convene.runtime.plan.hardware;

/**
 * A network card on the PCI bus.
 *
 * @param name Linux's name of it, such as {@code mlx5_0} or {@code eth0}
 * @param rdma whether that is the name of an RDMA device, and not of a network interface
 */
public record NetworkCard(String name, boolean rdma, Location location) {}
