package mpi;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Keys with values, in the order in which they were first set. */
public final class Info implements Freeable, Cloneable {
  private @Nullable Map<String, String> entries;

  /** Set for {@code MPI.INFO_ENV}, whose entries are computed on first use. */
  private final boolean environment;

  /** {@code MPI_Info_create}. */
  public Info() throws MPIException {
    this(Map.of(), false);
  }

  Info(@Nullable Map<String, String> entries, boolean environment) {
    this.entries = entries == null ? null : new LinkedHashMap<>(entries);
    this.environment = environment;
  }

  /** {@code MPI_Info_set}. */
  public void set(String key, String value) throws MPIException {
    Errhandler.run(
        () -> {
          if (value.length() >= MPI.MAX_INFO_VAL) {
            throw new MpiError(
                MPI.ERR_INFO_VALUE, "the value of '" + key + "' is longer than MPI.MAX_INFO_VAL");
          }
          entries().put(checkKey(key), value);
        });
  }

  /** The value of a key, or null if it has none. */
  public @Nullable String get(String key) throws MPIException {
    return Errhandler.<@Nullable String>call(() -> entries().get(checkKey(key)));
  }

  /** {@code MPI_Info_delete}. */
  public void delete(String key) throws MPIException {
    Errhandler.run(
        () -> {
          if (entries().remove(checkKey(key)) == null) {
            throw new MpiError(MPI.ERR_INFO_NOKEY, "'" + key + "' is not set");
          }
        });
  }

  /** {@code MPI_Info_get_nkeys}. */
  public int size() throws MPIException {
    return Errhandler.call(() -> entries().size());
  }

  /** {@code MPI_Info_get_nthkey}. */
  public String getKey(int index) throws MPIException {
    return Errhandler.call(() -> new ArrayList<>(entries().keySet()).get(index));
  }

  /** {@code MPI_Info_dup}. */
  public Info dup() throws MPIException {
    return Errhandler.call(this::clone);
  }

  @Override
  public Info clone() {
    return new Info(entries(), false);
  }

  @Override
  public void free() throws MPIException {
    Errhandler.run(
        () -> {
          if (environment || entries == null) {
            throw new MpiError(MPI.ERR_INFO, "a null or predefined info cannot be freed");
          }
          entries = null;
        });
  }

  /** Whether it is {@code MPI.INFO_NULL} or was freed. */
  public boolean isNull() {
    return entries == null && !environment;
  }

  /** A copy of the entries of an argument, which may be {@code MPI.INFO_NULL}. */
  static Map<String, String> hints(@Nullable Info info) {
    return info == null || info.isNull() ? Map.of() : new LinkedHashMap<>(info.entries());
  }

  private synchronized Map<String, String> entries() {
    if (entries == null) {
      if (!environment) {
        throw new MpiError(MPI.ERR_INFO, "the info is null or was freed");
      }
      entries = JobFacts.environment();
    }
    return entries;
  }

  private static String checkKey(String key) {
    if (key.isEmpty() || key.length() >= MPI.MAX_INFO_KEY) {
      throw new MpiError(
          MPI.ERR_INFO_KEY, "the key '" + key + "' is empty or longer than MPI.MAX_INFO_KEY");
    }
    return key;
  }
}
