package dev.convene.pmix.wire;

import static dev.convene.pmix.data.DataType.BYTE;
import static dev.convene.pmix.data.DataType.BYTES;
import static dev.convene.pmix.data.DataType.COORD;
import static dev.convene.pmix.data.DataType.DATA_TYPE;
import static dev.convene.pmix.data.DataType.DEVICE_TYPE;
import static dev.convene.pmix.data.DataType.INFO;
import static dev.convene.pmix.data.DataType.INT;
import static dev.convene.pmix.data.DataType.INT32;
import static dev.convene.pmix.data.DataType.INT64;
import static dev.convene.pmix.data.DataType.PID;
import static dev.convene.pmix.data.DataType.PROC;
import static dev.convene.pmix.data.DataType.PROC_STATE;
import static dev.convene.pmix.data.DataType.SIZE;
import static dev.convene.pmix.data.DataType.STRING;
import static dev.convene.pmix.data.DataType.UINT16;
import static dev.convene.pmix.data.DataType.UINT32;
import static dev.convene.pmix.data.DataType.UINT64;
import static dev.convene.pmix.data.DataType.UINT8;
import static dev.convene.pmix.data.DataType.VALUE;
import static java.util.Objects.requireNonNull;

import dev.convene.pmix.data.DataType;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How the elements of a type are encoded: the one table that packing and unpacking share.
 *
 * @param width an integer's size in bytes
 * @param fields a structure's parts, in order
 */
record WireType(Kind kind, int width, boolean signed, List<Field> fields) {
  enum Kind {
    NONE,
    BOOL,
    INTEGER,
    REAL,
    TEXT,
    BYTES,
    REGEX,
    TAGGED,
    PROC,
    INFO,
    ARRAY,
    STRUCT
  }

  /** A part of a structure: one element, or as many as an integer of type {@code count} says. */
  record Field(DataType type, @Nullable DataType count) {}

  private static final Map<DataType, WireType> TABLE = new EnumMap<>(DataType.class);

  static {
    for (DataType type : DataType.values()) {
      TABLE.put(type, describe(type));
    }
  }

  static WireType of(DataType type) {
    return requireNonNull(TABLE.get(type));
  }

  /** The fixed-width type that is named before a run of C's native-width integers, if any is. */
  static @Nullable DataType declaredWidth(DataType type, Encoding encoding) {
    boolean fixed = encoding == Encoding.FIXED;
    return switch (type) {
      case PID -> UINT32;
      case SIZE -> fixed ? UINT64 : null;
      case INT, UINT -> fixed ? INT32 : null;
      default -> null;
    };
  }

  /** Whether an integer of this layout can hold the value. */
  boolean holds(long value) {
    return narrow(value) == value;
  }

  /** Keeps the bits that this integer has, and extends its sign if it has one. */
  long narrow(long value) {
    int spare = Long.SIZE - 8 * width;
    return signed ? (value << spare) >> spare : (value << spare) >>> spare;
  }

  private static WireType describe(DataType type) {
    return switch (type) {
      case UNDEF -> plain(Kind.NONE);
      case BOOL -> plain(Kind.BOOL);
      case INT8 -> integer(1, true);
      case INT16 -> integer(2, true);
      case INT, INT32, STATUS -> integer(4, true);
      case INT64 -> integer(8, true);
      case BYTE,
          UINT8,
          PERSIST,
          POINTER,
          SCOPE,
          RANGE,
          COMMAND,
          PROC_STATE,
          ALLOC_DIRECTIVE,
          JOB_STATE,
          LINK_STATE ->
          integer(1, false);
      case UINT16, DATA_TYPE, IOF_CHANNEL, LOCALITY, STORAGE_ACCESS_TYPE -> integer(2, false);
      case UINT, UINT32, PID, RANK, DIRECTIVES -> integer(4, false);
      case UINT64, SIZE, TIME, DEVICE_TYPE, STORAGE_MEDIUM, STORAGE_ACCESS, STORAGE_PERSISTENCE ->
          integer(8, false);
      case FLOAT, DOUBLE -> plain(Kind.REAL);
      case STRING, NSPACE, CPUSET -> plain(Kind.TEXT);
      case BYTES, COMPRESSED_STRING, COMPRESSED_BYTES, DATA_BUFFER -> plain(Kind.BYTES);
      case REGEX -> plain(Kind.REGEX);
      case VALUE -> plain(Kind.TAGGED);
      case PROC -> plain(Kind.PROC);
      case INFO -> plain(Kind.INFO);
      case ARRAY -> plain(Kind.ARRAY);
      case TIMEVAL -> struct(one(INT64), one(INT64));
      case KVAL -> struct(one(STRING), one(VALUE));
      case PDATA -> struct(one(PROC), one(STRING), one(VALUE));
      case APP ->
          struct(
              one(STRING),
              many(STRING, INT),
              many(STRING, INT32),
              one(STRING),
              one(INT),
              many(INFO, SIZE));
      case PROC_INFO -> struct(one(PROC), one(STRING), one(STRING), one(PID), one(PROC_STATE));
      case QUERY -> struct(many(STRING, INT32), many(INFO, SIZE));
      case ENVAR -> struct(one(STRING), one(STRING), one(BYTE));
      case COORD -> struct(one(UINT8), many(UINT32, SIZE));
      case REGATTR -> struct(one(STRING), one(STRING), one(DATA_TYPE), many(STRING, INT32));
      case GEOMETRY -> struct(one(SIZE), one(STRING), one(STRING), many(COORD, SIZE));
      case DEVICE_DISTANCE ->
          struct(one(STRING), one(STRING), one(DEVICE_TYPE), one(UINT16), one(UINT16));
      case ENDPOINT -> struct(one(STRING), one(STRING), one(BYTES));
    };
  }

  private static WireType plain(Kind kind) {
    return new WireType(kind, 0, false, List.of());
  }

  private static WireType integer(int width, boolean signed) {
    return new WireType(Kind.INTEGER, width, signed, List.of());
  }

  private static WireType struct(Field... fields) {
    return new WireType(Kind.STRUCT, 0, false, List.of(fields));
  }

  private static Field one(DataType type) {
    return new Field(type, null);
  }

  private static Field many(DataType type, DataType count) {
    return new Field(type, count);
  }
}
