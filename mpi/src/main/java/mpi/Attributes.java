package mpi;

import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** The attributes of one communicator or datatype. */
final class Attributes {
  /** The keys of one kind of object. */
  static final class Keyvals {
    /** Starts above the predefined keys, and never gives a number twice. */
    private static final AtomicInteger NEXT = new AtomicInteger(100);

    private final Set<Integer> live = ConcurrentHashMap.newKeySet();

    int create() {
      int key = NEXT.getAndIncrement();
      live.add(key);
      return key;
    }

    void free(int key) {
      check(key);
      live.remove(key);
    }

    private void check(int key) {
      if (!live.contains(key)) {
        throw new MpiError(MPI.ERR_KEYVAL, key + " is not a key from createKeyval, or was freed");
      }
    }
  }

  static final Keyvals OF_COMMUNICATORS = new Keyvals();
  static final Keyvals OF_DATATYPES = new Keyvals();

  private final Keyvals keys;
  private final Map<Integer, @Nullable Object> values = new HashMap<>();

  Attributes(Keyvals keys) {
    this.keys = keys;
  }

  synchronized void set(int key, @Nullable Object value) {
    keys.check(key);
    values.put(key, value);
  }

  synchronized @Nullable Object get(int key) {
    checkUsable(key);
    return values.get(key);
  }

  synchronized void delete(int key) {
    checkUsable(key);
    values.remove(key);
  }

  synchronized void copyTo(Attributes duplicate) {
    duplicate.values.putAll(values);
  }

  /** An attribute outlives the freeing of its key. */
  private void checkUsable(int key) {
    if (!values.containsKey(key)) {
      keys.check(key);
    }
  }
}
