package dev.convene.runtime.core.platform;

import java.util.Optional;
import java.util.function.Consumer;

/** Gives this host's topology as hwloc describes it, for ranks that would each discover it. */
public interface Hwloc {
  /**
   * Finds the topology for a rank's MPI. The work runs off the event loop, and {@code done} runs on
   * it with hwloc's XML. That is empty if the rank is to discover the topology by itself.
   */
  void export(Request request, Consumer<Optional<String>> done);

  /**
   * A rank's need of the topology.
   *
   * @param pid the rank's process, which shows what hwloc it uses and how that is set up
   * @param mpich whether it is MPICH that asks, which wants all devices and fails on XML that it
   *     cannot load
   * @param awaitDiscovery whether to wait for a discovery, if no earlier result is valid
   * @param requested whether the rank has asked by a key, and then waits for a discovery. Open MPI
   *     always asks, and discovers the topology itself sooner, so it gets nothing in this way
   * @param useCacheFile whether the result may be kept in a file that outlives this process
   */
  record Request(
      int pid, boolean mpich, boolean awaitDiscovery, boolean requested, boolean useCacheFile) {}
}
