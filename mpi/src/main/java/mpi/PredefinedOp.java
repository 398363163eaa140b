package mpi;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** MPI's operations, and the datatypes that each takes. */
@SuppressWarnings({"ImmutableEnumChecker", "ReferenceEquality"}) // An Op of comm is immutable.
enum PredefinedOp {
  MAX(dev.convene.comm.Op.MAX),
  MIN(dev.convene.comm.Op.MIN),
  SUM(dev.convene.comm.Op.SUM),
  PROD(dev.convene.comm.Op.PRODUCT),
  LAND(dev.convene.comm.Op.LOGICAL_AND),
  LOR(dev.convene.comm.Op.LOGICAL_OR),
  LXOR(dev.convene.comm.Op.LOGICAL_XOR),
  BAND(dev.convene.comm.Op.BIT_AND),
  BOR(dev.convene.comm.Op.BIT_OR),
  BXOR(dev.convene.comm.Op.BIT_XOR),
  // comm's pairs have a value and an index of one type, and MPI's do not.
  MINLOC(null),
  MAXLOC(null);

  private final dev.convene.comm.@Nullable Op elementwise;

  PredefinedOp(dev.convene.comm.@Nullable Op elementwise) {
    this.elementwise = elementwise;
  }

  Reduction on(Datatype datatype) {
    TypeMap map = datatype.committedMap();
    Datatype type = datatype.predefined;
    boolean complex = type == MPI.FLOAT_COMPLEX || type == MPI.DOUBLE_COMPLEX;
    boolean pair = type != null && map.elements == 2;
    if (elementwise == null) {
      if (type != null && pair) {
        return Reduction.ofItems(map, (left, right, items) -> locate(type, left, right, items));
      }
    } else if (complex && this == PROD) {
      return Reduction.ofItems(map, (left, right, _) -> multiply(map.primitive, left, right));
    } else if (type == MPI.BYTE && (this == MIN || this == MAX)) {
      return Reduction.ofItems(map, this::pickUnsigned);
    } else if (complex ? this == SUM : type != null && !pair && takes(map.primitive)) {
      return new Reduction(elementwise, map.primitive);
    }
    throw new MpiError(MPI.ERR_OP, "MPI." + this + " is not defined for " + datatype.describe());
  }

  private boolean takes(Primitive element) {
    boolean arithmetic = this == MAX || this == MIN || this == SUM || this == PROD;
    return arithmetic
        ? element != Primitive.BOOLEAN
        : element != Primitive.FLOAT && element != Primitive.DOUBLE;
  }

  /** Open MPI orders bytes as unsigned, and comm as signed. */
  private void pickUnsigned(ByteBuffer left, ByteBuffer right, int bytes) {
    for (int at = 0; at < bytes; at++) {
      if ((Byte.compareUnsigned(left.get(at), right.get(at)) < 0) == (this == MIN)) {
        right.put(at, left.get(at));
      }
    }
  }

  /** Of equal values, the one with the lower index wins. */
  private void locate(Datatype pair, ByteBuffer left, ByteBuffer right, int items) {
    int size = (int) pair.map().size;
    for (int at = 0; at < items * size; at += size) {
      int order = compareValues(pair, left, right, at);
      int index = at + size - Integer.BYTES;
      if (order == 0 ? left.getInt(index) < right.getInt(index) : (order < 0) == (this == MINLOC)) {
        right.put(at, left, at, size);
      }
    }
  }

  private static int compareValues(Datatype pair, ByteBuffer left, ByteBuffer right, int at) {
    // Adding zero makes the two zeros equal.
    if (pair == MPI.DOUBLE_INT) {
      return Double.compare(left.getDouble(at) + 0.0, right.getDouble(at) + 0.0);
    } else if (pair == MPI.FLOAT_INT) {
      return Float.compare(left.getFloat(at) + 0f, right.getFloat(at) + 0f);
    } else if (pair == MPI.LONG_INT) {
      return Long.compare(left.getLong(at), right.getLong(at));
    } else if (pair == MPI.SHORT_INT) {
      return Short.compare(left.getShort(at), right.getShort(at));
    }
    return Integer.compare(left.getInt(at), right.getInt(at));
  }

  private static void multiply(Primitive part, ByteBuffer left, ByteBuffer right) {
    for (int real = 0; real < left.capacity(); real += 2 * part.size) {
      int imaginary = real + part.size;
      double a = get(part, left, real);
      double b = get(part, left, imaginary);
      double c = get(part, right, real);
      double d = get(part, right, imaginary);
      if (part == Primitive.FLOAT) {
        right.putFloat(real, (float) (a * c - b * d)).putFloat(imaginary, (float) (a * d + b * c));
      } else {
        right.putDouble(real, a * c - b * d).putDouble(imaginary, a * d + b * c);
      }
    }
  }

  private static double get(Primitive part, ByteBuffer numbers, int at) {
    return part == Primitive.FLOAT ? numbers.getFloat(at) : numbers.getDouble(at);
  }
}
