package dev.convene.pmix;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import java.util.List;

/**
 * Checks the Standard's limits on keys and names. C would truncate a longer one, so it is refused
 * here.
 */
final class NameLimits {
  private static final int MAX_KEY_BYTES = 511;
  private static final int MAX_NAME_BYTES = 255;

  private NameLimits() {}

  static String key(String key) {
    return checked("a key", key, MAX_KEY_BYTES);
  }

  /** A key under which a program may put or publish. */
  static String ownKey(String key) {
    if (Keys.isReserved(key(key))) {
      throw new IllegalArgumentException(
          "keys that start with 'pmix' belong to the standard: " + key);
    }
    return key;
  }

  /** The name of a job, a group or a key space. */
  static String name(String name) {
    return checked("a name", name, MAX_NAME_BYTES);
  }

  /** Checks the name of a process's job. An empty name is left to the server. */
  static Proc proc(Proc proc) {
    if (!proc.job().isEmpty()) {
      name(proc.job());
    }
    return proc;
  }

  static List<Proc> procs(List<Proc> procs) {
    procs.forEach(NameLimits::proc);
    return procs;
  }

  private static String checked(String kind, String word, int maxBytes) {
    if (word.isEmpty() || word.indexOf(0) >= 0 || RawText.encode(word).length > maxBytes) {
      throw new IllegalArgumentException(
          kind + " must have 1 to " + maxBytes + " bytes, and no NUL: " + RawText.quoted(word));
    }
    return word;
  }
}
