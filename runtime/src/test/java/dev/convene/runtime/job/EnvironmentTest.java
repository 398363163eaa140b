package dev.convene.runtime.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** When an environment copies its variables, and when it shares them. */
class EnvironmentTest {
  @Test
  void aViewOfAChangingMapIsCopiedInOrder() {
    Map<String, String> variables = new LinkedHashMap<>();
    variables.put("B", "1");
    variables.put("A", "2");

    Environment environment = Environment.inheriting(Collections.unmodifiableMap(variables));
    variables.clear();

    assertThat(environment.inherited()).containsExactly(Map.entry("B", "1"), Map.entry("A", "2"));
    assertThat(environment).isEqualTo(Environment.inheriting(Map.of("A", "2", "B", "1")));
  }

  @Test
  void anotherEnvironmentsVariablesAreSharedAndCannotChange() {
    Environment environment = Environment.inheriting(Map.of("A", "1"));

    assertThat(environment.with("B", "2").inherited()).isSameAs(environment.inherited());
    assertThatThrownBy(() -> environment.inherited().put("A", "2"))
        .isInstanceOf(UnsupportedOperationException.class);
    assertThatThrownBy(() -> environment.inherited().remove("A"))
        .isInstanceOf(UnsupportedOperationException.class);
  }
}
