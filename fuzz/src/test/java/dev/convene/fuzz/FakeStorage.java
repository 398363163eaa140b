package dev.convene.fuzz;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.platform.Storage;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A Node's storage that can only read, from files in memory. */
public final class FakeStorage {
  private FakeStorage() {}

  /** The function gives null for a file that is missing. */
  public static Storage of(Function<String, byte @Nullable []> files) {
    return (Storage)
        Proxy.newProxyInstance(
            Storage.class.getClassLoader(),
            new Class<?>[] {Storage.class},
            (_, method, arguments) -> {
              if (!method.getName().equals("read")) {
                throw new UnsupportedOperationException(method.getName());
              }
              Optional<byte[]> file = Optional.ofNullable(files.apply((String) arguments[0]));
              return arguments.length == 1
                  ? file.map(RawText::decode)
                  : piece(file.orElse(new byte[0]), (Long) arguments[1], (Integer) arguments[2]);
            });
  }

  private static byte[] piece(byte[] file, long offset, int length) {
    int from = (int) Math.min(offset, file.length);
    return Arrays.copyOfRange(file, from, Math.min(file.length, from + length));
  }
}
