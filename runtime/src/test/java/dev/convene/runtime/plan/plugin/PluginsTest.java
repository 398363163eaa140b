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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The calls to launch plugins, and what they may not do. */
class PluginsTest {
  private static final String KEY = "OMPI_MCA_orte_precondition_transports";

  /** Makes a blob of some size, and sets a variable of some name. */
  private record Odd(int size, String variable) implements LaunchPlugin {
    @Override
    public String name() {
      return "odd";
    }

    @Override
    public Optional<byte[]> prepare(Map<String, String> variables, LongSupplier random) {
      return Optional.of(new byte[size]);
    }

    @Override
    public void apply(byte[] blob, Launch launch) {
      launch.variable(variable, "1");
    }
  }

  @Test
  void transportKeyKeepsItsLeadingZerosAndYieldsToTheUsers() throws JobException {
    assertThat(launch(Plugins.standard(), Map.of()))
        .containsEntry(KEY, "00000000000000ff-00000000000000ff");
    assertThat(launch(Plugins.standard(), Map.of(KEY, "mine"))).containsEntry(KEY, "mine");
  }

  @ParameterizedTest
  @CsvSource({"1048577, A, over the limit", "1, A=B, cannot be set", "1, '', cannot be set"})
  void misuseFailsByName(int size, String variable, String cause) {
    Plugins plugins = new Plugins(List.of(new Odd(size, variable)));

    assertThatThrownBy(() -> launch(plugins, Map.of()))
        .hasMessageContainingAll("plugin 'odd' failed", cause);
  }

  @Test
  void blobThatNoPluginHereKnowsIsNotPassedOver() {
    assertThatThrownBy(() -> Plugins.standard().apply(Map.of("odd", new byte[1])))
        .hasMessageContaining("no launch plugin 'odd'");
  }

  private static Map<String, String> launch(Plugins plugins, Map<String, String> variables)
      throws JobException {
    return plugins.apply(plugins.prepare(variables, () -> 255)).variables();
  }
}
