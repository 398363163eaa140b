package dev.convene.runtime.os;

import dev.convene.buffer.bytes.ByteWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A null-terminated array of C strings, such as argv. The strings that all ranks share are packed
 * once, and a rank's own are appended before each spawn.
 */
final class CStrings {
  private static final int MAX_EXTRAS = 64;

  private final NativeMemory shared;
  private final int count;
  private @Nullable NativeMemory extras;

  CStrings(List<String> strings) {
    count = strings.size();
    ByteWriter text = new ByteWriter();
    int[] offsets = pack(strings, text);
    int table = (count + MAX_EXTRAS + 1) * Long.BYTES;
    shared = new NativeMemory(table + text.size()).put(table, text.toArray(), 0, text.size());
    for (int i = 0; i < count; i++) {
      shared.putLong(i * Long.BYTES, shared.address(table + offsets[i]));
    }
  }

  static List<String> assignments(Map<String, String> variables) {
    List<String> assignments = new ArrayList<>();
    variables.forEach((name, value) -> assignments.add(name + "=" + value));
    return assignments;
  }

  long address() {
    return shared.address();
  }

  /**
   * The address of the array with these strings after the shared ones, in place of any earlier
   * ones.
   */
  long with(List<String> strings) {
    Objects.checkIndex(strings.size(), MAX_EXTRAS + 1);
    ByteWriter text = new ByteWriter();
    int[] offsets = pack(strings, text);
    if (extras == null || text.size() > extras.size()) {
      extras = new NativeMemory(2 * text.size());
    }
    extras.put(0, text.toArray(), 0, text.size());
    for (int i = 0; i <= offsets.length; i++) {
      shared.putLong((count + i) * Long.BYTES, i < offsets.length ? extras.address(offsets[i]) : 0);
    }
    return address();
  }

  private static int[] pack(List<String> strings, ByteWriter text) {
    int[] offsets = new int[strings.size()];
    for (int i = 0; i < offsets.length; i++) {
      offsets[i] = text.size();
      text.terminatedText(strings.get(i));
    }
    return offsets;
  }
}
