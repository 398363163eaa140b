package dev.convene.pmix.data;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The types of PMIx values, with the standard's codes. */
public enum DataType {
  UNDEF(0),
  BOOL(1),
  BYTE(2),
  STRING(3),
  SIZE(4),
  PID(5),
  INT(6),
  INT8(7),
  INT16(8),
  INT32(9),
  INT64(10),
  UINT(11),
  UINT8(12),
  UINT16(13),
  UINT32(14),
  UINT64(15),
  FLOAT(16),
  DOUBLE(17),
  TIMEVAL(18),
  TIME(19),
  STATUS(20),
  VALUE(21),
  PROC(22),
  APP(23),
  INFO(24),
  PDATA(25),
  BYTES(27),
  KVAL(28),
  PERSIST(30),
  POINTER(31),
  SCOPE(32),
  RANGE(33),
  COMMAND(34),
  DIRECTIVES(35),
  DATA_TYPE(36),
  PROC_STATE(37),
  PROC_INFO(38),
  ARRAY(39),
  RANK(40),
  QUERY(41),
  COMPRESSED_STRING(42),
  ALLOC_DIRECTIVE(43),
  IOF_CHANNEL(45),
  ENVAR(46),
  COORD(47),
  REGATTR(48),
  REGEX(49),
  JOB_STATE(50),
  LINK_STATE(51),
  CPUSET(52),
  GEOMETRY(53),
  DEVICE_DISTANCE(54),
  ENDPOINT(55),
  DEVICE_TYPE(57),
  LOCALITY(58),
  COMPRESSED_BYTES(59),
  NSPACE(60),
  DATA_BUFFER(65),
  STORAGE_MEDIUM(66),
  STORAGE_ACCESS(67),
  STORAGE_PERSISTENCE(68),
  STORAGE_ACCESS_TYPE(69);

  private static final @Nullable DataType[] BY_CODE = new DataType[70];

  static {
    for (DataType type : values()) {
      BY_CODE[type.code] = type;
    }
  }

  private final int code;

  DataType(int code) {
    this.code = code;
  }

  /** The standard's number for this type. */
  public int code() {
    return code;
  }

  /** The type with this number, if it is one that is known here. */
  public static Optional<DataType> of(int code) {
    return code >= 0 && code < BY_CODE.length
        ? Optional.ofNullable(BY_CODE[code])
        : Optional.empty();
  }
}
