package dev.convene.runtime.plan.hardware;

import dev.convene.runtime.job.CpuSet;
import java.util.OptionalInt;

/**
 * Where a device sits in its host.
 *
 * @param pci its address, such as {@code 0000:3b:00.0}; empty if it is not known
 * @param numa Linux's number of the nearest NUMA node
 * @param cpus the nearest CPUs, allowed or not; empty if they are not known
 */
public record Location(String pci, OptionalInt numa, CpuSet cpus) {
  public static final Location UNKNOWN = new Location("", OptionalInt.empty(), CpuSet.NONE);

  /** Orders PCI addresses as numbers. A domain may have more than four digits. */
  public static int comparePci(String a, String b) {
    return a.length() != b.length() ? a.length() - b.length() : a.compareTo(b);
  }
}
