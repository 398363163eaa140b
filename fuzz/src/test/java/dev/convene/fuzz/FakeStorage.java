package dev.convene.fuzz;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Storage;
import java.lang.reflect.Proxy;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A Node's storage that can only read whole files, from files in memory. */
public final class FakeStorage {
  private FakeStorage() {}

  /** The function gives null for a file that is missing. */
  public static Storage of(Function<String, byte @Nullable []> files) {
    return (Storage)
        Proxy.newProxyInstance(
            Storage.class.getClassLoader(),
            new Class<?>[] {Storage.class},
            (_, method, arguments) -> {
              if (!method.getName().equals("read") || arguments.length != 1) {
                throw new UnsupportedOperationException(method.getName());
              }
              return Optional.ofNullable(files.apply((String) arguments[0])).map(RawText::decode);
            });
  }
}
