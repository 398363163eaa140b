package dev.convene.buffer;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The types that a keyed value can hold. */
final class PayloadTypes {
  private static final @Nullable Type<?>[] BY_ID = new Type<?>[256];

  static {
    for (Type<?> type : Types.registered()) {
      if (isTagged(type)) {
        BY_ID[type.id()] = type;
      }
    }
    for (Type<?> type :
        List.<Type<?>>of(
            Types.BYTE_OBJECT,
            Types.STATUS,
            Types.PTR,
            Types.PERSIST,
            Types.SCOPE,
            Types.DATA_RANGE,
            Types.INFO_DIRECTIVES,
            Types.PROC_STATE)) {
      BY_ID[type.id()] = type;
    }
  }

  private PayloadTypes() {}

  static @Nullable Type<?> find(int id) {
    return BY_ID[id];
  }

  /** Whether a payload of this type has a type tag. The C library writes the others without one. */
  static boolean isTagged(Type<?> type) {
    return type.id() <= Types.TIMEVAL.id() || type.equals(Types.NAME) || type.equals(Types.ENVAR);
  }
}
