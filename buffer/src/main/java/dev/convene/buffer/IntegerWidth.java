package dev.convene.buffer;

import org.jspecify.annotations.Nullable;

/**
 * The eight fixed-width integer types. A sender writes the id of one before native-width values.
 */
enum IntegerWidth {
  INT8(7, 1, true),
  INT16(8, 2, true),
  INT32(9, 4, true),
  INT64(10, 8, true),
  UINT8(12, 1, false),
  UINT16(13, 2, false),
  UINT32(14, 4, false),
  UINT64(15, 8, false);

  private static final IntegerWidth[] ALL = values();

  final int id;
  final int bytes;
  final boolean signed;

  IntegerWidth(int id, int bytes, boolean signed) {
    this.id = id;
    this.bytes = bytes;
    this.signed = signed;
  }

  static @Nullable IntegerWidth of(int id) {
    for (IntegerWidth width : ALL) {
      if (width.id == id) {
        return width;
      }
    }
    return null;
  }
}
