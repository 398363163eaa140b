import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.runtime.spi.LaunchPlugin;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/** A launch plugin that gives ranks the variable STAMP, made of the job's variable A. */
public class Stamp implements LaunchPlugin {
  @Override
  public String name() {
    return "stamp";
  }

  @Override
  public Optional<byte[]> prepare(Map<String, String> variables, LongSupplier random) {
    return Optional.of(("stamp-" + variables.get("A")).getBytes(UTF_8));
  }

  @Override
  public void apply(byte[] blob, Launch launch) {
    launch.variable("STAMP", new String(blob, UTF_8));
    launch.key("test.stamp", "set");
  }
}
