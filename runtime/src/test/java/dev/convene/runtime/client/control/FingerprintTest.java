package dev.convene.runtime.client.control;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.options.AccessOptions;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.launch.link.CheckIn;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** A version must change with the messages. After a change to one, copy the new hash from here. */
class FingerprintTest {
  @Test
  void ofLinks() {
    assertThat(NodeAddress.OWN_VERSION)
        .endsWith(
            "+" + fingerprint(Message.class, NodeSetup.class, CheckIn.class, CheckIn.Answer.class));
  }

  @Test
  void ofTheControlSocket() {
    assertThat(ControlConnection.VERSION)
        .endsWith("+" + fingerprint(ControlRequest.class, ControlResponse.class));
  }

  private static String fingerprint(Class<?>... types) {
    StringBuilder declarations = new StringBuilder();
    Set<Type> seen = new HashSet<>();
    for (Deque<Type> left = new ArrayDeque<>(List.of(types)); !left.isEmpty(); ) {
      Type type = left.remove();
      declarations.append(type.getTypeName()).append(';');
      if (type instanceof ParameterizedType generic) {
        left.addAll(List.of(generic.getActualTypeArguments()));
      } else if (type instanceof Class<?> plain
          && plain.getName().startsWith("dev.convene.")
          && seen.add(type)) {
        if (plain.isEnum()) {
          declarations.append(Arrays.toString(plain.getEnumConstants()));
        } else if (plain.isRecord()) {
          for (RecordComponent component : plain.getRecordComponents()) {
            left.add(component.getGenericType());
          }
        } else if (plain == Layout.Options.class) {
          left.add(LayoutOptions.class);
        } else if (plain == JobSpec.Options.class) {
          left.add(JobOptions.class);
        } else if (plain == Access.Options.class) {
          left.add(AccessOptions.class);
        } else if (plain.isSealed()) {
          left.addAll(List.of(plain.getPermittedSubclasses()));
        }
      }
    }
    return Integer.toHexString(declarations.toString().hashCode());
  }
}
