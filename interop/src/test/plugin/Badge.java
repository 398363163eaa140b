import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.runtime.spi.LaunchPlugin;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/** Gives each job a badge, as a variable and as a key. BADGE_FAILS names a step that throws. */
public class Badge implements LaunchPlugin {
  @Override
  public String name() {
    return "badge";
  }

  @Override
  public List<String> includes() {
    return List.of("BADGE_*");
  }

  @Override
  public List<String> excludes() {
    return List.of("BADGE_PIN");
  }

  @Override
  public Optional<byte[]> prepare(Map<String, String> variables, LongSupplier random) {
    String badge = variables.getOrDefault("BADGE_FAILS", Long.toHexString(random.getAsLong()));
    return Optional.of(unless("prepare", badge).getBytes(UTF_8));
  }

  @Override
  public void apply(byte[] blob, Launch launch) {
    String badge = unless("apply", new String(blob, UTF_8));
    launch.variable("BADGE", badge);
    launch.key("test.badge", badge);
  }

  private static String unless(String step, String badge) {
    if (badge.equals(step)) {
      throw new IllegalStateException("out of ink in " + step);
    }
    return badge;
  }
}
