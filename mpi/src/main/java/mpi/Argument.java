package mpi;

import org.jspecify.annotations.Nullable;

/** A buffer, a count and a datatype that are not yet checked, since some ranks ignore them. */
record Argument(@Nullable Object buffer, int count, Datatype type) {
  Items items() {
    return new Items(buffer, count, type);
  }
}
