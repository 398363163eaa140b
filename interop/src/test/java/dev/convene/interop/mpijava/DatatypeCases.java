package dev.convene.interop.mpijava;

import static dev.convene.interop.mpijava.Checks.check;
import static dev.convene.interop.mpijava.Checks.contents;
import static dev.convene.interop.mpijava.Checks.direct;
import static dev.convene.interop.mpijava.Checks.failing;
import static dev.convene.interop.mpijava.Checks.ints;
import static dev.convene.interop.mpijava.Checks.same;
import static mpi.MPI.BYTE;
import static mpi.MPI.COMM_SELF;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.DOUBLE;
import static mpi.MPI.INT;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import mpi.Count;
import mpi.Datatype;
import mpi.Int2;
import mpi.MPI;
import mpi.MPIException;
import mpi.Request;
import mpi.Status;
import mpi.Struct;

/** Derived types, structs and packing, in messages that a rank sends to itself. */
final class DatatypeCases {
  private static final class Particle extends Struct {
    final int kind = addByte();
    final int position = setOffset(8).addDouble(2);
    final int nearest;

    Particle() throws MPIException {
      nearest = addStruct(MPI.int2);
      addShort();
    }

    @Override
    protected Fields newData() {
      return new Fields();
    }

    final class Fields extends Struct.Data {
      void set(int number) {
        putByte(kind, (byte) number);
        putDouble(position, 1, number + 0.5);
        Int2.Data pair = getData(MPI.int2, nearest);
        pair.putIndex(-number);
      }

      List<Number> get() {
        Int2.Data pair = getData(MPI.int2, nearest);
        return List.of(getByte(kind), getDouble(position, 1), pair.getIndex());
      }
    }
  }

  private DatatypeCases() {}

  static void run() throws MPIException {
    layouts();
    partOfAnItem();
    backwards();
    structs();
    packing();
    lifetime();
  }

  private static void layouts() throws MPIException {
    Datatype column = Datatype.createVector(3, 1, 4, INT);
    same(bounds(column), List.of(0, 9, 0, 9, 3), "bounds of a vector, in ints");
    selects(column, 1, 0, 4, 8);
    Datatype columns = Datatype.createResized(column, 0, Integer.BYTES);
    same(bounds(columns), List.of(0, 1, 0, 9, 3), "resized, in bytes");
    selects(columns, 2, 0, 4, 8, 1, 5, 9);
    selects(Datatype.createContiguous(2, columns), 2, 0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11);
    selects(Datatype.createHVector(2, 2, 20, INT), 2, 0, 1, 5, 6, 7, 8, 12, 13);
    Datatype indexed = Datatype.createIndexed(new int[] {1, 0, 2}, new int[] {5, 0, 2}, INT);
    same(bounds(indexed), List.of(2, 4, 2, 4, 3), "an empty block has no place");
    selects(indexed, 2, 5, 2, 3, 9, 6, 7);
    selects(Datatype.createHIndexed(new int[] {1, 2}, new int[] {8, 12}, INT), 2, 2, 3, 4, 5, 6, 7);
    selects(Datatype.createContiguous(0, INT), 5);

    boolean[] flags = new boolean[3];
    Datatype ends = committed(Datatype.createVector(2, 1, 2, MPI.BOOLEAN));
    pass(new boolean[] {true, true, true}, 1, ends, flags, 1, ends);
    same(flags, new boolean[] {true, false, true}, "booleans with a gap");
  }

  /** Checks the indices that a type reads in a send, and writes in a non-blocking receive. */
  private static void selects(Datatype type, int count, int... indices) throws MPIException {
    type.commit();
    int[] packed = new int[indices.length];
    pass(ints(16, i -> i), count, type, packed, packed.length, INT);
    same(packed, indices, "the elements sent");

    IntBuffer spread = direct(ints(16, _ -> -1));
    Request receive = COMM_SELF.iRecv(spread, count, type, 0, 0);
    COMM_SELF.send(packed, packed.length, INT, 0, 0);
    same(receive.waitStatus().getElements(type), indices.length, "elements");
    int[] wanted = ints(16, i -> Arrays.stream(indices).anyMatch(index -> index == i) ? i : -1);
    same(contents(spread), wanted, "the elements received");
  }

  private static void partOfAnItem() throws MPIException {
    Datatype pairs = committed(Datatype.createVector(2, 2, 3, INT));
    int[] got = ints(5, _ -> -1);
    Status status = pass(new int[] {1, 2, 3}, 3, INT, got, 1, pairs);
    same(got, new int[] {1, 2, -1, 3, -1}, "a short message leaves the rest");
    same(
        List.of(status.getCount(pairs), status.getElements(pairs)), List.of(MPI.UNDEFINED, 3), "3");
    status.setElementsX(pairs, new Count(8));
    same(status.getCount(pairs), 2, "set elements");
    status.setElements(MPI.DOUBLE_INT, 3);
    same(status.getCount(BYTE), 20, "a double, an int and a double");
  }

  private static void backwards() throws MPIException {
    Datatype reversed = committed(Datatype.createVector(3, 1, -1, INT));
    same(bounds(reversed), List.of(-2, 3, -2, 3, 3), "a negative stride");
    for (IntBuffer whole : List.of(direct(1, 2, 3), IntBuffer.wrap(new int[] {1, 2, 3}))) {
      int[] got = new int[3];
      pass(MPI.slice(whole, 2), 1, reversed, got, 3, INT);
      same(got, new int[] {3, 2, 1}, "a type reaches before the start of a slice");
      failing(
          MPI.ERR_BUFFER,
          "-8",
          () -> COMM_WORLD.pack(MPI.slice(whole, 1), 1, reversed, new byte[12], 0));
    }
  }

  private static void structs() throws MPIException {
    Particle particle = new Particle();
    same(bounds(particle.getType()), List.of(0, 40, 0, 34, 27), "padded to its alignment");
    byte[] sent = new byte[2 * particle.getExtent()];
    ByteBuffer got = MPI.newByteBuffer(sent.length).put(1, (byte) 77);
    Particle.Fields second = particle.getData(sent, 1);
    second.set(7);
    pass(sent, 2, particle.getType(), got, 2, particle.getType());
    Particle.Fields received = particle.getData(got, 1);
    same(received.get(), List.of((byte) 7, 7.5, -7), "fields");
    same(received.getBuffer().get(0), (byte) 7, "the struct's own buffer");
    same(got.get(1), (byte) 77, "a gap is not written");

    Datatype mixed =
        Datatype.createStruct(new int[] {1, 1}, new int[] {0, 8}, new Datatype[] {DOUBLE, INT});
    same(bounds(mixed), bounds(MPI.DOUBLE_INT), "as the pair");
    same(bounds(MPI.SHORT_INT), List.of(0, 8, 0, 8, 6), "a pair with a gap");
  }

  private static void packing() throws MPIException {
    Datatype odd = committed(Datatype.createVector(2, 1, 2, INT));
    byte[] packed = new byte[COMM_WORLD.packSize(1, odd) + COMM_WORLD.packSize(1, DOUBLE)];
    int end = COMM_WORLD.pack(new int[] {1, 2, 3}, 1, odd, packed, 0);
    end = COMM_WORLD.pack(new double[] {4.5}, 1, DOUBLE, packed, end);
    same(end, 16, "position");
    byte[] got = new byte[end];
    pass(packed, end, MPI.PACKED, got, end, MPI.PACKED);
    int[] first = new int[2];
    double[] second = new double[1];
    COMM_WORLD.unpack(got, COMM_WORLD.unpack(got, 0, first, 2, INT), second, 1, DOUBLE);
    same(new Object[] {first, second}, new Object[] {new int[] {1, 3}, new double[] {4.5}}, "data");
    failing(MPI.ERR_TRUNCATE, "do not fit", () -> COMM_WORLD.pack(first, 2, INT, packed, 9));
  }

  private static void lifetime() throws MPIException {
    Datatype two = Datatype.createContiguous(2, INT);
    failing(MPI.ERR_TYPE, "not committed", () -> COMM_WORLD.bcast(new int[2], 1, two, 0));
    int key = Datatype.createKeyval();
    two.setAttr(key, "value");
    two.setName("two");
    Datatype copy = two.dup();
    two.deleteAttr(key);
    same(Arrays.asList(two.getAttr(key), copy.getAttr(key)), Arrays.asList(null, "value"), "attrs");
    same(
        List.of(two.getName(), INT.getName().startsWith("MPI_INT")), List.of("two", true), "names");
    Datatype.freeKeyval(key);
    Datatype four = Datatype.createContiguous(2, two);
    two.free();
    check(two.isNull(), "freed");
    selects(four, 1, 0, 1, 2, 3);
    failing(MPI.ERR_TYPE, "cannot be freed", INT::free);
    failing(MPI.ERR_COUNT, "-1", () -> Datatype.createVector(-1, 1, 1, INT));
  }

  static Datatype committed(Datatype type) throws MPIException {
    type.commit();
    return type;
  }

  private static List<Integer> bounds(Datatype type) throws MPIException {
    return List.of(
        type.getLb(), type.getExtent(), type.getTrueLb(), type.getTrueExtent(), type.getSize());
  }

  private static Status pass(
      Object sent, int sendCount, Datatype sendType, Object got, int count, Datatype type)
      throws MPIException {
    return COMM_SELF.sendRecv(sent, sendCount, sendType, 0, 0, got, count, type, 0, 0);
  }
}
