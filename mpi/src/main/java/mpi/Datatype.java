package mpi;

import java.util.Arrays;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * The type of a message's items. Bounds, extents and sizes are returned in elements of the base
 * type: the primitive that the type was built from, or bytes for a struct and a pair.
 */
public final class Datatype implements Freeable, Cloneable {
  /** The unit of the bounds, and the element of the arrays that a {@link UserFunction} gets. */
  final Primitive base;

  /** The predefined type that this is or duplicates. Null for a derived type. */
  final @Nullable Datatype predefined;

  private final Attributes attributes = new Attributes(Attributes.OF_DATATYPES);
  private @Nullable TypeMap map;
  private boolean committed;
  private String name = "";

  /** A predefined type. */
  Datatype(String name, Primitive base, @Nullable TypeMap map) {
    this.name = name;
    this.base = base;
    this.map = map;
    predefined = this;
    committed = true;
  }

  private Datatype(Primitive base, TypeMap map, @Nullable Datatype predefined) {
    this.base = base;
    this.map = map;
    this.predefined = predefined;
  }

  static Datatype committedStruct(TypeMap map) {
    Datatype struct = new Datatype(Primitive.BYTE, map, null);
    struct.committed = true;
    return struct;
  }

  /** {@code MPI_Type_contiguous}. */
  public static Datatype createContiguous(int count, Datatype oldType) throws MPIException {
    return createHVector(1, count, 0, oldType);
  }

  /** {@code MPI_Type_vector}. The stride is in items of the old type. */
  public static Datatype createVector(int count, int blockLength, int stride, Datatype oldType)
      throws MPIException {
    return Errhandler.call(() -> oldType.vector(count, blockLength, stride * oldType.map().extent));
  }

  /** {@code MPI_Type_create_hvector}. The stride is in bytes. */
  public static Datatype createHVector(int count, int blockLength, int stride, Datatype oldType)
      throws MPIException {
    return Errhandler.call(() -> oldType.vector(count, blockLength, stride));
  }

  /** {@code MPI_Type_indexed}. The displacements are in items of the old type. */
  public static Datatype createIndexed(int[] blockLengths, int[] displacements, Datatype oldType)
      throws MPIException {
    return Errhandler.call(
        () ->
            indexed(oldType.base, blockLengths, displacements, oldType.map().extent, _ -> oldType));
  }

  /** {@code MPI_Type_create_hindexed}. The displacements are in bytes. */
  public static Datatype createHIndexed(int[] blockLengths, int[] displacements, Datatype oldType)
      throws MPIException {
    return Errhandler.call(
        () -> indexed(oldType.base, blockLengths, displacements, 1, _ -> oldType));
  }

  /** {@code MPI_Type_create_struct}. The displacements are in bytes. */
  public static Datatype createStruct(int[] blockLengths, int[] displacements, Datatype[] types)
      throws MPIException {
    return Errhandler.call(
        () -> {
          MpiError.checkLength(types.length, blockLengths.length, "types");
          return indexed(Primitive.BYTE, blockLengths, displacements, 1, i -> types[i]);
        });
  }

  /** {@code MPI_Type_create_resized}. Unlike those that are returned, these bounds are in bytes. */
  public static Datatype createResized(Datatype oldType, int lb, int extent) throws MPIException {
    return Errhandler.call(
        () -> new Datatype(oldType.base, new TypeMap(oldType.map(), lb, extent), null));
  }

  /** The lower bound, in base elements. */
  public int getLb() throws MPIException {
    return inElements(checkedMap().lowerBound);
  }

  /** The distance from one item to the next, in base elements. */
  public int getExtent() throws MPIException {
    return inElements(checkedMap().extent);
  }

  /** Where the data begins, in base elements. */
  public int getTrueLb() throws MPIException {
    return inElements(checkedMap().trueLowerBound);
  }

  /** The distance from the beginning of the data to its end, in base elements. */
  public int getTrueExtent() throws MPIException {
    return inElements(checkedMap().trueExtent);
  }

  /** The data of one item without its gaps, in base elements. */
  public int getSize() throws MPIException {
    return inElements(checkedMap().size);
  }

  /** {@code MPI_Type_commit}. */
  public void commit() throws MPIException {
    checkedMap();
    committed = true;
  }

  @Override
  @SuppressWarnings("ReferenceEquality")
  public void free() throws MPIException {
    checkedMap();
    if (predefined == this) {
      throw MPI.COMM_WORLD.failure(new MpiError(MPI.ERR_TYPE, name + " cannot be freed"));
    }
    map = null;
  }

  /** Whether it is {@code MPI.DATATYPE_NULL} or was freed. */
  public boolean isNull() {
    return map == null;
  }

  /** {@code MPI_Type_dup}. */
  public Datatype dup() throws MPIException {
    return Errhandler.call(this::clone);
  }

  @Override
  public Datatype clone() {
    Datatype duplicate = new Datatype(base, map(), predefined);
    duplicate.committed = committed;
    attributes.copyTo(duplicate.attributes);
    return duplicate;
  }

  /** {@code MPI_Type_set_name}. */
  public void setName(String name) throws MPIException {
    checkedMap();
    this.name = name;
  }

  /** {@code MPI_Type_get_name}. */
  public String getName() throws MPIException {
    return name;
  }

  /** {@code MPI_Type_create_keyval}. A duplicate inherits the key's attribute. */
  public static int createKeyval() throws MPIException {
    return Errhandler.call(Attributes.OF_DATATYPES::create);
  }

  /** {@code MPI_Type_free_keyval}. */
  public static void freeKeyval(int keyval) throws MPIException {
    Errhandler.run(() -> Attributes.OF_DATATYPES.free(keyval));
  }

  /** {@code MPI_Type_set_attr}. */
  public void setAttr(int keyval, @Nullable Object value) throws MPIException {
    Errhandler.run(() -> attributes.set(keyval, value));
  }

  /** The value of an attribute, or null if it is not set. */
  public @Nullable Object getAttr(int keyval) throws MPIException {
    return Errhandler.<@Nullable Object>call(() -> attributes.get(keyval));
  }

  /** {@code MPI_Type_delete_attr}. */
  public void deleteAttr(int keyval) throws MPIException {
    Errhandler.run(() -> attributes.delete(keyval));
  }

  TypeMap map() {
    if (map == null) {
      throw new MpiError(MPI.ERR_TYPE, "the datatype is null or was freed");
    }
    return map;
  }

  TypeMap committedMap() {
    if (!committed) {
      throw new MpiError(MPI.ERR_TYPE, "the datatype is not committed");
    }
    return map();
  }

  TypeMap checkedMap() throws MPIException {
    try {
      return map();
    } catch (MpiError e) {
      throw MPI.COMM_WORLD.failure(e);
    }
  }

  /** The type's name in an error. */
  String describe() {
    return name.isEmpty() ? "a derived type" : name;
  }

  private int inElements(long bytes) {
    return Status.orUndefined(bytes / base.size);
  }

  private Datatype vector(int count, int blockLength, long stride) {
    TypeMap old = map();
    return new Datatype(
        base, new TypeMap(count, i -> new TypeMap.Block(i * stride, blockLength, old)), null);
  }

  private static Datatype indexed(
      Primitive base, int[] lengths, int[] displacements, long unit, IntFunction<Datatype> types) {
    MpiError.checkLength(displacements.length, lengths.length, "displacements");
    TypeMap.Block[] blocks = new TypeMap.Block[lengths.length];
    Arrays.setAll(
        blocks, i -> new TypeMap.Block(displacements[i] * unit, lengths[i], types.apply(i).map()));
    return new Datatype(base, new TypeMap(blocks.length, i -> blocks[i]), null);
  }
}
