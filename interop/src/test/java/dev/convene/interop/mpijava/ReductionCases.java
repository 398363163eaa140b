package dev.convene.interop.mpijava;

import static dev.convene.interop.mpijava.Checks.check;
import static dev.convene.interop.mpijava.Checks.failing;
import static dev.convene.interop.mpijava.Checks.ints;
import static dev.convene.interop.mpijava.Checks.same;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.DOUBLE;
import static mpi.MPI.INT;
import static mpi.MPI.SUM;

import java.nio.ByteBuffer;
import java.nio.IntBuffer;
import java.util.List;
import mpi.Comm;
import mpi.Datatype;
import mpi.DoubleComplex;
import mpi.DoubleInt;
import mpi.FloatComplex;
import mpi.FloatInt;
import mpi.Intercomm;
import mpi.Intracomm;
import mpi.LongInt;
import mpi.MPI;
import mpi.MPIException;
import mpi.Op;
import mpi.ShortInt;
import mpi.UserFunction;

/** Reductions with MPI's operations and with a user's. */
final class ReductionCases {
  /** Appends the right operand's digits to the left one's, so the result shows the order. */
  private static final Op APPEND =
      new Op(
          new UserFunction() {
            @Override
            public void call(Object in, Object inOut, int count, Datatype type)
                throws MPIException {
              int[] left = (int[]) in;
              int[] right = (int[]) inOut;
              for (int i = 0; i < count * type.getExtent(); i += type.getExtent()) {
                right[i] = Integer.parseInt(left[i] + "" + right[i]);
              }
            }
          },
          false);

  private final Intracomm comm = COMM_WORLD;
  private final int rank = comm.getRank();
  private final int size = comm.getSize();

  private ReductionCases() throws MPIException {}

  static void run() throws MPIException {
    ReductionCases cases = new ReductionCases();
    Intercomm inter = CommunicatorCases.evenAndOdd();
    for (Variant way : Variant.all()) {
      cases.apart(way, way.type());
      cases.inPlace(way, way.type());
      cases.betweenGroups(way, way.type(), inter);
    }
    inter.free();
    cases.predefined();
    cases.pairs();
    cases.complex();
    cases.errors();
  }

  private void apart(Variant way, Datatype type) throws MPIException {
    IntBuffer own = way.of(ints(size, _ -> rank + 1));
    IntBuffer got = way.unset(1);
    way.call(
        () -> comm.reduce(own, rank == 2 ? got : null, 1, type, APPEND, 2),
        () -> comm.iReduce(own, got, 1, type, APPEND, 2));
    way.expect(got, new int[] {rank == 2 ? 12345 : Variant.UNSET}, "reduce");
    IntBuffer before = way.unset(1);
    way.call(
        () -> comm.exScan(own, before, 1, type, APPEND),
        () -> comm.iExScan(own, before, 1, type, APPEND));
    way.expect(before, new int[] {rank == 0 ? Variant.UNSET : digits(rank)}, "exScan");
    way.call(
        () -> comm.allReduce(own, got, 1, type, APPEND),
        () -> comm.iAllReduce(own, got, 1, type, APPEND));
    way.expect(got, new int[] {12345}, "allReduce");
    way.call(
        () -> comm.scan(own, got, 1, type, APPEND), () -> comm.iScan(own, got, 1, type, APPEND));
    way.expect(got, new int[] {digits(rank + 1)}, "scan");
    way.call(
        () -> comm.reduceScatterBlock(own, got, 1, type, APPEND),
        () -> comm.iReduceScatterBlock(own, got, 1, type, APPEND));
    way.expect(got, new int[] {12345}, "reduceScatterBlock");
    int[] counts = {0, 2, 0, 3, 0};
    IntBuffer block = way.unset(counts[rank]);
    way.call(
        () -> comm.reduceScatter(own, block, counts, type, APPEND),
        () -> comm.iReduceScatter(own, block, counts, type, APPEND));
    way.expect(block, ints(counts[rank], _ -> 12345), "reduceScatter");
    way.expect(own, ints(size, _ -> rank + 1), "the send buffer");

    IntBuffer local = way.of(3, 4);
    Comm.reduceLocal(way.of(1, 2), local, 2, type, APPEND);
    way.expect(local, new int[] {13, 24}, "reduceLocal");
  }

  private void inPlace(Variant way, Datatype type) throws MPIException {
    IntBuffer a = way.of(rank + 1);
    way.call(() -> comm.reduce(a, 1, type, APPEND, 2), () -> comm.iReduce(a, 1, type, APPEND, 2));
    way.expect(a, new int[] {rank == 2 ? 12345 : rank + 1}, "reduce in place");
    IntBuffer b = way.of(rank + 1);
    way.call(() -> comm.allReduce(b, 1, type, APPEND), () -> comm.iAllReduce(b, 1, type, APPEND));
    way.expect(b, new int[] {12345}, "allReduce in place");
    IntBuffer c = way.of(rank + 1);
    way.call(() -> comm.scan(c, 1, type, APPEND), () -> comm.iScan(c, 1, type, APPEND));
    way.expect(c, new int[] {digits(rank + 1)}, "scan in place");
    IntBuffer d = way.of(rank + 1);
    way.call(() -> comm.exScan(d, 1, type, APPEND), () -> comm.iExScan(d, 1, type, APPEND));
    way.expect(d, new int[] {digits(Math.max(1, rank))}, "exScan in place");

    // Only the block of rank r holds the digit r + 1.
    IntBuffer e = way.of(ints(size, r -> r + 1));
    way.call(
        () -> comm.reduceScatterBlock(e, 1, type, APPEND),
        () -> comm.iReduceScatterBlock(e, 1, type, APPEND));
    IntBuffer f = way.of(ints(size, r -> r + 1));
    int[] ones = ints(size, _ -> 1);
    way.call(
        () -> comm.reduceScatter(f, ones, type, APPEND),
        () -> comm.iReduceScatter(f, ones, type, APPEND));
    same(new int[] {e.get(0), f.get(0)}, ints(2, _ -> 11111 * (rank + 1)), "scattered in place");
  }

  private void betweenGroups(Variant way, Datatype type, Intercomm inter) throws MPIException {
    int theirs = rank % 2 == 0 ? 24 : 135;
    int root = CommunicatorCases.rootOneOfEven(inter);
    IntBuffer own = way.of(ints(6, _ -> rank + 1));
    IntBuffer got = way.unset(1);
    way.call(
        () -> inter.reduce(own, got, 1, type, APPEND, root),
        () -> inter.iReduce(own, got, 1, type, APPEND, root));
    way.expect(got, new int[] {root == MPI.ROOT ? theirs : Variant.UNSET}, "reduce between groups");
    way.call(
        () -> inter.allReduce(own, got, 1, type, APPEND),
        () -> inter.iAllReduce(own, got, 1, type, APPEND));
    way.expect(got, new int[] {theirs}, "allReduce between groups");
    int count = 6 / inter.getSize();
    IntBuffer block = way.unset(count);
    way.call(
        () -> inter.reduceScatterBlock(own, block, count, type, APPEND),
        () -> inter.iReduceScatterBlock(own, block, count, type, APPEND));
    way.expect(block, ints(count, _ -> theirs), "reduceScatterBlock between groups");
  }

  private void predefined() throws MPIException {
    List<Op> ops =
        List.of(
            SUM, MPI.PROD, MPI.MIN, MPI.MAX, MPI.BAND, MPI.BOR, MPI.BXOR, MPI.LAND, MPI.LOR,
            MPI.LXOR);
    int[] wanted = {15, 120, 1, 5, 0, 7, 1, 1, 1, 1};
    for (int i = 0; i < ops.size(); i++) {
      int[] got = new int[2];
      comm.allReduce(new int[] {rank + 1}, got, 1, INT, ops.get(i));
      same(got, new int[] {wanted[i], 0}, "operation " + i);
    }
    ByteBuffer untyped = MPI.newByteBuffer(8).putDouble(0, rank);
    comm.allReduce(untyped, 1, DOUBLE, SUM);
    same(untyped.getDouble(0), 10.0, "doubles in a byte buffer");
    ByteBuffer bit = MPI.newByteBuffer(1).put(0, (byte) (1 << rank));
    ByteBuffer bits = MPI.newByteBuffer(1);
    comm.reduce(bit, bits, 1, MPI.BYTE, MPI.BOR, 0);
    same(bits.get(0), (byte) (rank == 0 ? 31 : 0), "whole byte buffers");
    byte[] extreme = new byte[1];
    byte[] own = {(byte) (rank - 2)};
    comm.allReduce(own, extreme, 1, MPI.BYTE, MPI.MIN);
    same(extreme[0], (byte) 0, "the least unsigned byte");
    comm.allReduce(own, extreme, 1, MPI.BYTE, MPI.MAX);
    same(extreme[0], (byte) 255, "the greatest unsigned byte");
    boolean[] flags = new boolean[2];
    comm.allReduce(new boolean[] {true, rank > 0}, flags, 2, MPI.BOOLEAN, MPI.LAND);
    same(flags, new boolean[] {true, false}, "booleans");
  }

  /** The values are 0, 1, 0, 1, 0, so both operations meet a tie. */
  private void pairs() throws MPIException {
    int value = rank % 2;
    int index = size - rank;
    for (Op op : List.of(MPI.MINLOC, MPI.MAXLOC)) {
      List<Integer> wanted = op.equals(MPI.MINLOC) ? List.of(0, 1) : List.of(1, 2);
      int[] two = {value, index};
      comm.allReduce(two, 1, MPI.INT2, op);
      same(List.of(two[0], two[1]), wanted, "INT2");

      ByteBuffer bytes = MPI.newByteBuffer(32);
      DoubleInt.Data d = MPI.doubleInt.getData(bytes, 1);
      d.putValue(value);
      d.putIndex(index);
      comm.allReduce(bytes, 2, MPI.DOUBLE_INT, op);
      same(List.of((int) d.getValue(), d.getIndex()), wanted, "DOUBLE_INT");
      LongInt.Data l = MPI.longInt.getData(bytes, 1);
      l.putValue(value);
      l.putIndex(index);
      comm.allReduce(bytes, 2, MPI.LONG_INT, op);
      same(List.of((int) l.getValue(), l.getIndex()), wanted, "LONG_INT");
      FloatInt.Data f = MPI.floatInt.getData(bytes);
      f.putValue(value);
      f.putIndex(index);
      comm.allReduce(bytes, 1, MPI.FLOAT_INT, op);
      same(List.of((int) f.getValue(), f.getIndex()), wanted, "FLOAT_INT");
      ShortInt.Data s = MPI.shortInt.getData(bytes, 1);
      s.putValue((short) value);
      s.putIndex(index);
      comm.allReduce(bytes, 2, MPI.SHORT_INT, op);
      same(List.of((int) s.getValue(), s.getIndex()), wanted, "SHORT_INT");
    }
  }

  private void complex() throws MPIException {
    double[] product = {0, 0, 1, 1};
    comm.allReduce(product, 2, MPI.DOUBLE_COMPLEX, MPI.PROD);
    DoubleComplex power = DoubleComplex.get(product, 1);
    same(List.of(power.getReal(), power.getImag()), List.of(-4.0, -4.0), "(1 + i)^5");
    FloatComplex sum = FloatComplex.get(MPI.newFloatBuffer(4), 1);
    sum.putReal(rank);
    sum.putImag(1);
    comm.allReduce(sum.getBuffer(), 1, MPI.FLOAT_COMPLEX, SUM);
    same(List.of(sum.getReal(), sum.getImag()), List.of(10f, 5f), "a complex sum");
  }

  private void errors() throws MPIException {
    double[] one = new double[2];
    failing(
        MPI.ERR_OP,
        "BAND is not defined for MPI_DOUBLE",
        () -> comm.allReduce(one, 1, DOUBLE, MPI.BAND));
    failing(MPI.ERR_OP, "MINLOC", () -> comm.allReduce(one, 1, DOUBLE, MPI.MINLOC));
    failing(MPI.ERR_OP, "MAX", () -> comm.allReduce(one, 1, MPI.DOUBLE_COMPLEX, MPI.MAX));
    failing(MPI.ERR_OP, "predefined", SUM::free);
    Op unwritten = new Op(new UserFunction() {}, true);
    check(unwritten.isCommutative() && !APPEND.isCommutative(), "commutative");
    unwritten.free();
    failing(MPI.ERR_OP, "freed", () -> comm.allReduce(one, 1, DOUBLE, unwritten));
  }

  /** 1, 12, 123 and so on. */
  private static int digits(int count) {
    return Integer.parseInt("12345".substring(0, count));
  }
}
