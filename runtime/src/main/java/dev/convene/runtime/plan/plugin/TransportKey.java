package dev.convene.runtime.plan.plugin;

import static dev.convene.pmix.standard.Standard.*;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.runtime.spi.LaunchPlugin;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Gives a job the key by which Omni-Path isolates it from other jobs. Open MPI's PSM2 transport
 * does not start without the key.
 */
final class TransportKey implements LaunchPlugin {
  private static final String VARIABLE = "OMPI_MCA_orte_precondition_transports";

  @Override
  public String name() {
    return "transport-key";
  }

  @Override
  public Optional<byte[]> prepare(Map<String, String> variables, LongSupplier random) {
    HexFormat hex = HexFormat.of();
    String fresh = hex.toHexDigits(random.getAsLong()) + "-" + hex.toHexDigits(random.getAsLong());
    return Optional.of(variables.getOrDefault(VARIABLE, fresh).getBytes(UTF_8));
  }

  @Override
  public void apply(byte[] blob, Launch launch) {
    String key = new String(blob, UTF_8);
    launch.variable(VARIABLE, key);
    // Open MPI 5 also looks for it as the job's credential.
    launch.key(PMIX_CREDENTIAL, key);
  }
}
