package dev.convene.runtime.core.node;

import dev.convene.runtime.core.platform.Storage;
import dev.convene.runtime.text.PmiLibraries;
import java.util.Map;
import java.util.Optional;

/**
 * Lets Intel MPI join on a host whose only interface is loopback.
 *
 * <p>Its PMI client resolves {@code PMI_PORT} with {@code AI_ADDRCONFIG}. If the host has no IPv4
 * address but 127.0.0.1, glibc then refuses every name and number. So Intel MPI is told to load
 * Convene's client, {@code pmi_client.c}. {@code PMI_FD} would do too, but MPICH would prefer it,
 * and then fail under wrappers that close file descriptors.
 */
final class IntelPmiLibrary {
  private static final String VARIABLE = "I_MPI_PMI_LIBRARY";

  private IntelPmiLibrary() {}

  /**
   * Adds the variable where it is needed, unless the user has chosen a PMI library or version. A
   * scheduler's library, which sites name for srun's sake, cannot reach Convene and is taken out.
   */
  static void addVariable(Map<String, String> variables, Storage storage, Storage.TempDir tempDir) {
    if (PmiLibraries.isSchedulers(variables.getOrDefault(VARIABLE, ""))) {
      variables.remove(VARIABLE);
      variables.remove("I_MPI_PMI");
    }
    if (!variables.containsKey(VARIABLE) && !variables.containsKey("I_MPI_PMI")) {
      // The main routing table leaves loopback out. Its first line is a heading.
      Optional<String> routes = storage.read("/proc/net/route");
      if (routes.isPresent() && routes.get().strip().indexOf('\n') < 0) {
        storage.library("libconvene-pmi.so", tempDir).ifPresent(at -> variables.put(VARIABLE, at));
      }
    }
  }
}
