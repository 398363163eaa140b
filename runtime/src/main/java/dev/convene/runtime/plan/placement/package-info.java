/**
 * Placement in two pure steps: {@code HostMapper} maps ranks to hosts, and {@code CpuBinder} binds
 * each host's ranks to CPUs.
 */
package dev.convene.runtime.plan.placement;
