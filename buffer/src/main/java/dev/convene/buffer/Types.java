package dev.convene.buffer;

import static dev.convene.buffer.IntegerType.carriedAs;
import static dev.convene.buffer.IntegerType.signed;
import static dev.convene.buffer.IntegerType.unsigned;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The built-in types, with the names and ids of the C library.
 *
 * <p>An <em>unsigned</em> value has the Java primitive of its width, with the same bits: the UINT8
 * 200 is {@code (byte) 200}, and {@link Byte#toUnsignedInt} gives it back.
 *
 * <p>A type of <em>native width</em> is sent as on 64-bit Linux, and read from a sender of any
 * width. A value that does not fit is an error.
 */
public final class Types {
  /** A byte of data, unsigned. */
  public static final PrimitiveType<Byte, byte[]> BYTE =
      unsigned(1, "BYTE", IntegralPrimitive.BYTE);

  /** C's {@code bool}, of native width. Only 0 and 1 fit it. */
  public static final PrimitiveType<Boolean, boolean[]> BOOL =
      unsigned(2, "BOOL", IntegralPrimitive.BOOLEAN).sentAs(IntegerWidth.UINT8);

  /**
   * A C string in UTF-8, or null. It cannot hold a NUL. A byte that is not valid UTF-8 is unpacked
   * as one of the lone surrogates U+DC80 to U+DCFF, and packed as that byte again.
   */
  public static final Type<@Nullable String> STRING = new StringType(3, "STRING");

  /** C's {@code size_t}: unsigned, of native width. */
  public static final PrimitiveType<Long, long[]> SIZE =
      unsigned(4, "SIZE", IntegralPrimitive.LONG).sentAs(IntegerWidth.UINT64);

  /** C's {@code pid_t}: signed, of native width. */
  public static final PrimitiveType<Integer, int[]> PID =
      signed(5, "PID", IntegralPrimitive.INT).sentAs(IntegerWidth.UINT32);

  /** C's {@code int}, of native width. */
  public static final PrimitiveType<Integer, int[]> INT =
      signed(6, "INT", IntegralPrimitive.INT).sentAs(IntegerWidth.INT32);

  /** A signed integer of 8 bits. */
  public static final PrimitiveType<Byte, byte[]> INT8 = signed(7, "INT8", IntegralPrimitive.BYTE);

  /** A signed integer of 16 bits. */
  public static final PrimitiveType<Short, short[]> INT16 =
      signed(8, "INT16", IntegralPrimitive.SHORT);

  /** A signed integer of 32 bits. */
  public static final PrimitiveType<Integer, int[]> INT32 =
      signed(9, "INT32", IntegralPrimitive.INT);

  /** A signed integer of 64 bits. */
  public static final PrimitiveType<Long, long[]> INT64 =
      signed(10, "INT64", IntegralPrimitive.LONG);

  /** C's {@code unsigned int}, of native width. */
  public static final PrimitiveType<Integer, int[]> UINT =
      unsigned(11, "UINT", IntegralPrimitive.INT).sentAs(IntegerWidth.INT32);

  /** An unsigned integer of 8 bits. */
  public static final PrimitiveType<Byte, byte[]> UINT8 =
      unsigned(12, "UINT8", IntegralPrimitive.BYTE);

  /** An unsigned integer of 16 bits. */
  public static final PrimitiveType<Short, short[]> UINT16 =
      unsigned(13, "UINT16", IntegralPrimitive.SHORT);

  /** An unsigned integer of 32 bits. */
  public static final PrimitiveType<Integer, int[]> UINT32 =
      unsigned(14, "UINT32", IntegralPrimitive.INT);

  /** An unsigned integer of 64 bits. */
  public static final PrimitiveType<Long, long[]> UINT64 =
      unsigned(15, "UINT64", IntegralPrimitive.LONG);

  /** A float, sent as text. Every bit arrives, unless {@link Format#withSixPlaceFloats} is set. */
  public static final PrimitiveType<Float, float[]> FLOAT = new FloatType.OfFloat(16, "FLOAT");

  /** A double, sent as text. Every bit arrives, unless {@link Format#withSixPlaceFloats} is set. */
  public static final PrimitiveType<Double, double[]> DOUBLE = new FloatType.OfDouble(17, "DOUBLE");

  /** Seconds and microseconds. */
  public static final Type<Timeval> TIMEVAL =
      new CodecType<>(18, "TIMEVAL", false, new BuiltInCodecs.Timevals());

  /** C's {@code time_t}: seconds since 1970. */
  public static final PrimitiveType<Long, long[]> TIME = signed(19, "TIME", IntegralPrimitive.LONG);

  /** An array of bytes as one value. */
  public static final Type<byte[]> BYTE_OBJECT =
      new CodecType<>(20, "BYTE_OBJECT", true, new BuiltInCodecs.ByteObjects());

  /** The {@linkplain Type#id id} of a type, unsigned. It need not be registered. */
  public static final PrimitiveType<Byte, byte[]> DATA_TYPE = carriedAs(21, "DATA_TYPE", UINT8);

  /** A placeholder, whose only value is null. */
  public static final Type<@Nullable Void> NULL =
      new CodecType<>(22, "NULL", false, new BuiltInCodecs.Null());

  /** A sample of a process. Samples compare by their packed bytes. */
  public static final Type<ProcessStats> PSTAT =
      new CodecType<>(23, "PSTAT", true, new ProcessStatsCodec());

  /**
   * A sample of a host. Samples compare by their packed bytes. The C library packs these, but loses
   * them when it unpacks.
   */
  public static final Type<NodeStats> NODE_STAT =
      new CodecType<>(24, "NODE_STAT", true, new NodeStatsCodec());

  /** A key with typed data. These compare by key, then by the id of the type, then by data. */
  public static final Type<KeyedValue<?>> VALUE = new KeyedValueType(26, "VALUE");

  /**
   * The unread bytes of another buffer, which packing leaves unread. The format does not carry the
   * mode of that buffer: it is unpacked with the {@link Format} of the outer one. If it had the
   * other mode, unload it and load the bytes into a buffer of that mode.
   */
  public static final Type<Buffer> BUFFER =
      new CodecType<>(27, "BUFFER", true, new BuiltInCodecs.Buffers());

  /** The name of a process. */
  public static final Type<ProcessName> NAME = new ProcessNameType(29, "NAME");

  /** The id of a job, unsigned. */
  public static final PrimitiveType<Integer, int[]> JOBID = carriedAs(30, "JOBID", UINT32);

  /** The rank of a process in its job, unsigned. */
  public static final PrimitiveType<Integer, int[]> VPID = carriedAs(31, "VPID", UINT32);

  /** A status code: signed, of native width. */
  public static final PrimitiveType<Integer, int[]> STATUS = carriedAs(32, "STATUS", INT);

  /** An environment variable. */
  public static final Type<EnvironmentVariable> ENVAR =
      new CodecType<>(39, "ENVAR", false, new BuiltInCodecs.Variables());

  /** Only within a {@link KeyedValue}: a pointer, which is not sent and so is null. */
  public static final Type<@Nullable Void> PTR =
      new CodecType<>(28, "PTR", false, new BuiltInCodecs.Pointer());

  /** Only within a {@link KeyedValue}: how long PMIx keeps published data. */
  public static final Type<Byte> PERSIST = carriedAs(33, "PERSIST", UINT8);

  /** Only within a {@link KeyedValue}: the scope of a PMIx put. */
  public static final Type<Byte> SCOPE = carriedAs(34, "SCOPE", UINT8);

  /** Only within a {@link KeyedValue}: who may see data published through PMIx. */
  public static final Type<Byte> DATA_RANGE = carriedAs(35, "DATA_RANGE", UINT8);

  /** Only within a {@link KeyedValue}: the flags of a PMIx info. */
  public static final Type<Integer> INFO_DIRECTIVES = carriedAs(36, "INFO_DIRECTIVES", UINT32);

  /** Only within a {@link KeyedValue}: the PMIx state of a process. */
  public static final Type<Byte> PROC_STATE = carriedAs(37, "PROC_STATE", UINT8);

  private Types() {}

  /** The types that can be packed as items, outside a keyed value. */
  static List<Type<?>> registered() {
    return List.of(
        BYTE,
        BOOL,
        STRING,
        SIZE,
        PID,
        INT,
        INT8,
        INT16,
        INT32,
        INT64,
        UINT,
        UINT8,
        UINT16,
        UINT32,
        UINT64,
        FLOAT,
        DOUBLE,
        TIMEVAL,
        TIME,
        BYTE_OBJECT,
        DATA_TYPE,
        NULL,
        PSTAT,
        NODE_STAT,
        VALUE,
        BUFFER,
        NAME,
        JOBID,
        VPID,
        STATUS,
        ENVAR);
  }
}
