package dev.convene.comm.memory;

import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The element type of a message: one of Java's primitive types. */
public enum Element {
  BYTE(byte.class, 0),
  BOOLEAN(boolean.class, 0),
  CHAR(char.class, 1),
  SHORT(short.class, 1),
  INT(int.class, 2),
  FLOAT(float.class, 2),
  LONG(long.class, 3),
  DOUBLE(double.class, 3);

  private static final List<Element> ALL = List.of(values());

  public final Class<?> type;

  /** The base-2 logarithm of the element's size in bytes. */
  public final int shift;

  Element(Class<?> type, int shift) {
    this.type = type;
    this.shift = shift;
  }

  /** The element with this {@link #code}. */
  public static Element ofCode(int code) {
    return ALL.get(code);
  }

  public static Element of(Class<?> type) {
    for (Element element : ALL) {
      if (element.type == type) {
        return element;
      }
    }
    throw new IllegalArgumentException("the elements must be of a primitive type, not " + type);
  }

  /** The element of a primitive array, or null for any other object. */
  public static @Nullable Element ofArray(Object array) {
    // A pattern switch would be linked at run time, which the first message would wait for.
    Class<?> type = array.getClass();
    if (type == double[].class) {
      return DOUBLE;
    } else if (type == byte[].class) {
      return BYTE;
    } else if (type == int[].class) {
      return INT;
    } else if (type == long[].class) {
      return LONG;
    }
    return type.isArray() && type.componentType().isPrimitive() ? of(type.componentType()) : null;
  }

  /** The element type's 3 bits in a frame's header. */
  @SuppressWarnings("EnumOrdinal")
  public int code() {
    return ordinal();
  }

  /** Such as "3 doubles". */
  public String amount(long count) {
    return count + " " + this + (count == 1 ? "" : "s");
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
