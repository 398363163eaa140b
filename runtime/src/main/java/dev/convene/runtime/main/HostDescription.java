package dev.convene.runtime.main;

import dev.convene.runtime.os.Linux;
import dev.convene.runtime.plan.hardware.VisibleGpus;
import dev.convene.runtime.plan.placement.Topology;
import java.util.Map;
import java.util.Optional;

/** A host as a job's planner sees it, for {@code convene topology}. */
public final class HostDescription {
  private HostDescription() {}

  /**
   * Describes another machine, or else this one. The result has parts of every level, in their
   * logical order, and only the CPUs and GPUs that a caller with these variables may use.
   */
  public static DryRun.Machine of(Optional<DryRun.Machine> other, Map<String, String> environment) {
    if (other.isPresent()) {
      Topology topology = Topology.of(other.get().parts(), other.get().cpus(), Integer.MAX_VALUE);
      return new DryRun.Machine(
          topology.parts(),
          topology.all(),
          VisibleGpus.within(other.get().hardware(), environment));
    }
    Linux linux = new Linux();
    try {
      Topology topology = linux.platform().host().topology();
      return new DryRun.Machine(
          topology.parts(), topology.all(), linux.platform().storage().hardware(environment));
    } finally {
      linux.close();
    }
  }
}
