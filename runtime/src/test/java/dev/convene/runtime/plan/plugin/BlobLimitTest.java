package dev.convene.runtime.plan.plugin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.spi.LaunchPlugin;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;

/** What a launch plugin sends to the hosts, at its limit and one byte past it. */
class BlobLimitTest {
  /** Makes a blob of some size, and tells the ranks how much of it arrived. */
  private record Sized(int size) implements LaunchPlugin {
    @Override
    public String name() {
      return "sized";
    }

    @Override
    public Optional<byte[]> prepare(Map<String, String> variables, LongSupplier random) {
      return Optional.of(new byte[size]);
    }

    @Override
    public void apply(byte[] blob, Launch launch) {
      launch.variable("SIZE", String.valueOf(blob.length));
    }
  }

  @Test
  void aBlobMayHaveOneMebibyte() throws JobException {
    assertThat(variables(1 << 20)).containsEntry("SIZE", "1048576");
    assertThatThrownBy(() -> variables((1 << 20) + 1))
        .hasMessageContainingAll("'sized'", "limit of 1048576 bytes");
  }

  private static Map<String, String> variables(int size) throws JobException {
    Plugins plugins = new Plugins(List.of(new Sized(size)));
    return plugins.apply(plugins.prepare(Map.of(), () -> 1)).variables();
  }
}
