package dev.convene.interop.mpijava;

import static mpi.MPI.COMM_WORLD;

import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import mpi.MPI;
import mpi.MPIException;

/** Assertions and test data for ranks, which have no test library. */
final class Checks {
  interface Call {
    void run() throws MPIException;
  }

  private Checks() {}

  static void same(Object actual, Object wanted, String what) {
    if (!Objects.deepEquals(actual, wanted)) {
      throw new AssertionError(
          what + ": expected and got " + Arrays.deepToString(new Object[] {wanted, actual}));
    }
  }

  static void check(boolean holds, String what) {
    same(holds, true, what);
  }

  /** The call's error handler must be ERRORS_RETURN. */
  static void failing(int errorClass, String text, Call call) {
    try {
      call.run();
    } catch (MPIException e) {
      if (e.getErrorClass() != errorClass
          || e.getErrorCode() != errorClass
          || !e.getMessage().contains(text)) {
        throw new AssertionError("expected class " + errorClass + " with '" + text + "'", e);
      }
      return;
    }
    throw new AssertionError("nothing was thrown; expected '" + text + "'");
  }

  static int[] ints(int length, IntUnaryOperator value) {
    return IntStream.range(0, length).map(value).toArray();
  }

  static IntBuffer direct(int... values) {
    return MPI.newIntBuffer(values.length).put(0, values);
  }

  static int[] contents(IntBuffer buffer) {
    return ints(buffer.capacity(), buffer::get);
  }

  static void passed(String role) throws MPIException {
    String place = COMM_WORLD.getRank() + " of " + COMM_WORLD.getSize();
    System.out.println(role + " " + place + " on " + MPI.getProcessorName());
  }
}
