package mpi;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The layout of a C struct in a byte buffer. A subclass adds the fields as it is constructed, and
 * its subclass of {@link Data} gives them names. Fields get no padding but that of {@link
 * #setOffset}.
 */
@SuppressWarnings("TypeParameterUnusedInFormals") // Programs assign the results with no cast.
public abstract class Struct {
  private static final ByteBuffer UNBOUND = ByteBuffer.allocate(0);

  private final List<TypeMap.Block> fields = new ArrayList<>();
  private int end;

  /** Set at the first use, after which no field can be added. */
  private @Nullable Datatype datatype;

  private int extent;

  /** A struct with no fields yet. */
  public Struct() {}

  /** A new instance of the subclass's {@link Data}. */
  protected abstract Data newData();

  /** The bytes from one struct to the next in an array. */
  public final int getExtent() throws MPIException {
    return extent();
  }

  /** The committed datatype. */
  public final Datatype getType() throws MPIException {
    return datatype();
  }

  /** The first struct in a buffer. */
  public final <T extends Data> T getData(ByteBuffer buffer) throws MPIException {
    return getData(buffer, 0);
  }

  /** The struct of this index in a buffer. */
  public final <T extends Data> T getData(ByteBuffer buffer, int index) throws MPIException {
    return at(buffer, index * extent());
  }

  /** The first struct in an array. */
  public final <T extends Data> T getData(byte[] array) throws MPIException {
    return getData(array, 0);
  }

  /** The struct of this index in an array. */
  public final <T extends Data> T getData(byte[] array, int index) throws MPIException {
    return getData(MPI.slice(array, 0), index);
  }

  /** Leaves a gap, so that the next field has this offset. */
  public final Struct setOffset(int offset) {
    checkUnused();
    if (offset < end) {
      throw new IllegalArgumentException(
          "the offset " + offset + " lies within the earlier fields, which end at " + end);
    }
    end = offset;
    return this;
  }

  /** Adds a field, and returns its offset. */
  public final int addByte() {
    return addByte(1);
  }

  /** Adds an array, and returns its offset. */
  public final int addByte(int length) {
    return add(MPI.BYTE.map(), length);
  }

  /** Adds a field, and returns its offset. */
  public final int addChar() {
    return addChar(1);
  }

  /** Adds an array, and returns its offset. */
  public final int addChar(int length) {
    return add(MPI.CHAR.map(), length);
  }

  /** Adds a field, and returns its offset. */
  public final int addShort() {
    return addShort(1);
  }

  /** Adds an array, and returns its offset. */
  public final int addShort(int length) {
    return add(MPI.SHORT.map(), length);
  }

  /** Adds a field, and returns its offset. */
  public final int addInt() {
    return addInt(1);
  }

  /** Adds an array, and returns its offset. */
  public final int addInt(int length) {
    return add(MPI.INT.map(), length);
  }

  /** Adds a field, and returns its offset. */
  public final int addLong() {
    return addLong(1);
  }

  /** Adds an array, and returns its offset. */
  public final int addLong(int length) {
    return add(MPI.LONG.map(), length);
  }

  /** Adds a field, and returns its offset. */
  public final int addFloat() {
    return addFloat(1);
  }

  /** Adds an array, and returns its offset. */
  public final int addFloat(int length) {
    return add(MPI.FLOAT.map(), length);
  }

  /** Adds a field, and returns its offset. */
  public final int addDouble() {
    return addDouble(1);
  }

  /** Adds an array, and returns its offset. */
  public final int addDouble(int length) {
    return add(MPI.DOUBLE.map(), length);
  }

  /** Adds another struct as a field, and returns its offset. */
  public final int addStruct(Struct struct) throws MPIException {
    return addStruct(struct, 1);
  }

  /** Adds an array of another struct, and returns its offset. */
  public final int addStruct(Struct struct, int length) throws MPIException {
    return addData(struct.getType(), length);
  }

  /** Adds a field of any datatype, and returns its offset. */
  public final int addData(Datatype type) throws MPIException {
    return addData(type, 1);
  }

  /** Adds an array of any datatype, and returns its offset. */
  public final int addData(Datatype type, int length) throws MPIException {
    return add(type.checkedMap(), length);
  }

  final synchronized Datatype datatype() {
    if (datatype == null) {
      TypeMap map = new TypeMap(fields.size(), fields::get);
      extent = Math.toIntExact(map.extent);
      datatype = Datatype.committedStruct(map);
    }
    return datatype;
  }

  private int extent() {
    if (extent == 0) {
      datatype();
    }
    return extent;
  }

  private int add(TypeMap type, int length) {
    checkUnused();
    if (length < 0) {
      throw new IllegalArgumentException("the length of an array field is " + length);
    }
    int offset = end;
    fields.add(new TypeMap.Block(offset, length, type));
    end = Math.toIntExact(offset + type.extent * length);
    return offset;
  }

  private void checkUnused() {
    if (datatype != null) {
      throw new IllegalStateException("a struct cannot change after its first use");
    }
  }

  @SuppressWarnings("unchecked")
  private <T extends Data> T at(ByteBuffer buffer, int start) {
    Data data = newData();
    data.buffer = buffer;
    data.start = start;
    return (T) data;
  }

  /** One struct in a buffer. A field is named by the offset that its {@code add} method gave. */
  @SuppressWarnings("ClassCanBeStatic") // It is an inner class in Open MPI's API.
  public abstract class Data {
    private ByteBuffer buffer = UNBOUND;
    private int start;

    /** For {@link Struct#newData}. */
    public Data() {}

    /** The buffer from this struct on, to pass to a call. */
    public final ByteBuffer getBuffer() {
      return MPI.slice(buffer, start);
    }

    /** Reads the field at this offset. */
    protected final byte getByte(int field) {
      return getByte(field, 0);
    }

    /** Reads an element of the array at this offset. */
    protected final byte getByte(int field, int index) {
      return buffer.get(start + field + index * Byte.BYTES);
    }

    /** Writes the field at this offset. */
    protected final void putByte(int field, byte value) {
      putByte(field, 0, value);
    }

    /** Writes an element of the array at this offset. */
    protected final void putByte(int field, int index, byte value) {
      buffer.put(start + field + index * Byte.BYTES, value);
    }

    /** Reads the field at this offset. */
    protected final char getChar(int field) {
      return getChar(field, 0);
    }

    /** Reads an element of the array at this offset. */
    protected final char getChar(int field, int index) {
      return buffer.getChar(start + field + index * Character.BYTES);
    }

    /** Writes the field at this offset. */
    protected final void putChar(int field, char value) {
      putChar(field, 0, value);
    }

    /** Writes an element of the array at this offset. */
    protected final void putChar(int field, int index, char value) {
      buffer.putChar(start + field + index * Character.BYTES, value);
    }

    /** Reads the field at this offset. */
    protected final short getShort(int field) {
      return getShort(field, 0);
    }

    /** Reads an element of the array at this offset. */
    protected final short getShort(int field, int index) {
      return buffer.getShort(start + field + index * Short.BYTES);
    }

    /** Writes the field at this offset. */
    protected final void putShort(int field, short value) {
      putShort(field, 0, value);
    }

    /** Writes an element of the array at this offset. */
    protected final void putShort(int field, int index, short value) {
      buffer.putShort(start + field + index * Short.BYTES, value);
    }

    /** Reads the field at this offset. */
    protected final int getInt(int field) {
      return getInt(field, 0);
    }

    /** Reads an element of the array at this offset. */
    protected final int getInt(int field, int index) {
      return buffer.getInt(start + field + index * Integer.BYTES);
    }

    /** Writes the field at this offset. */
    protected final void putInt(int field, int value) {
      putInt(field, 0, value);
    }

    /** Writes an element of the array at this offset. */
    protected final void putInt(int field, int index, int value) {
      buffer.putInt(start + field + index * Integer.BYTES, value);
    }

    /** Reads the field at this offset. */
    protected final long getLong(int field) {
      return getLong(field, 0);
    }

    /** Reads an element of the array at this offset. */
    protected final long getLong(int field, int index) {
      return buffer.getLong(start + field + index * Long.BYTES);
    }

    /** Writes the field at this offset. */
    protected final void putLong(int field, long value) {
      putLong(field, 0, value);
    }

    /** Writes an element of the array at this offset. */
    protected final void putLong(int field, int index, long value) {
      buffer.putLong(start + field + index * Long.BYTES, value);
    }

    /** Reads the field at this offset. */
    protected final float getFloat(int field) {
      return getFloat(field, 0);
    }

    /** Reads an element of the array at this offset. */
    protected final float getFloat(int field, int index) {
      return buffer.getFloat(start + field + index * Float.BYTES);
    }

    /** Writes the field at this offset. */
    protected final void putFloat(int field, float value) {
      putFloat(field, 0, value);
    }

    /** Writes an element of the array at this offset. */
    protected final void putFloat(int field, int index, float value) {
      buffer.putFloat(start + field + index * Float.BYTES, value);
    }

    /** Reads the field at this offset. */
    protected final double getDouble(int field) {
      return getDouble(field, 0);
    }

    /** Reads an element of the array at this offset. */
    protected final double getDouble(int field, int index) {
      return buffer.getDouble(start + field + index * Double.BYTES);
    }

    /** Writes the field at this offset. */
    protected final void putDouble(int field, double value) {
      putDouble(field, 0, value);
    }

    /** Writes an element of the array at this offset. */
    protected final void putDouble(int field, int index, double value) {
      buffer.putDouble(start + field + index * Double.BYTES, value);
    }

    /** The struct that is the field at this offset. */
    protected final <S extends Struct, D extends Data> D getData(S struct, int field) {
      return getData(struct, field, 0);
    }

    /** A struct in the array at this offset. */
    protected final <S extends Struct, D extends Data> D getData(S struct, int field, int index) {
      Struct inner = struct;
      return inner.at(buffer, start + field + index * inner.extent());
    }

    /** The buffer from the field at this offset on. */
    protected final ByteBuffer getBuffer(Datatype type, int field) {
      return MPI.slice(buffer, start + field);
    }

    /** The buffer from an item of the array at this offset on. */
    protected final ByteBuffer getBuffer(Datatype type, int field, int index) throws MPIException {
      return getBuffer(type, Math.toIntExact(field + index * type.checkedMap().extent));
    }
  }
}
