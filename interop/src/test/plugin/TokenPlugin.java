import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.runtime.spi.LaunchPlugin;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * A launch plugin that gives each job a random token, as an environment variable and as a PMIx key.
 * TOKEN_FAILS names a step that throws.
 */
public class TokenPlugin implements LaunchPlugin {
  @Override
  public String name() {
    return "token";
  }

  @Override
  public List<String> includes() {
    return List.of("TOKEN_*");
  }

  @Override
  public List<String> excludes() {
    return List.of("TOKEN_PIN");
  }

  @Override
  public Optional<byte[]> prepare(Map<String, String> variables, LongSupplier random) {
    String token = variables.getOrDefault("TOKEN_FAILS", Long.toHexString(random.getAsLong()));
    return Optional.of(unless("prepare", token).getBytes(UTF_8));
  }

  @Override
  public void apply(byte[] blob, Launch launch) {
    String token = unless("apply", new String(blob, UTF_8));
    launch.variable("TOKEN", token);
    launch.key("test.token", token);
  }

  private static String unless(String step, String token) {
    if (token.equals(step)) {
      throw new IllegalStateException("out of ink in " + step);
    }
    return token;
  }
}
