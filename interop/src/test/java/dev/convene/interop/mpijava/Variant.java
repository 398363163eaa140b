package dev.convene.interop.mpijava;

import static dev.convene.interop.mpijava.Checks.contents;
import static dev.convene.interop.mpijava.Checks.direct;
import static dev.convene.interop.mpijava.Checks.ints;
import static dev.convene.interop.mpijava.Checks.same;
import static mpi.MPI.INT;

import java.nio.IntBuffer;
import java.util.List;
import mpi.Datatype;
import mpi.MPIException;
import mpi.Request;

/**
 * One way to make a collective: blocking or not, and on ints that are contiguous or that each have
 * a gap after them.
 */
record Variant(boolean blocking, Datatype type) {
  interface Start {
    Request run() throws MPIException;
  }

  /** What an element holds that no call may write. */
  static final int UNSET = -1;

  private static final int GAP = -77;

  static List<Variant> all() throws MPIException {
    Datatype spaced = DatatypeCases.committed(Datatype.createResized(INT, 0, 2 * Integer.BYTES));
    return List.of(
        new Variant(true, INT),
        new Variant(false, INT),
        new Variant(true, spaced),
        new Variant(false, spaced));
  }

  void call(Checks.Call blockingForm, Start nonBlockingForm) throws MPIException {
    if (blocking) {
      blockingForm.run();
    } else {
      nonBlockingForm.run().waitFor();
    }
  }

  /** A buffer with these items. */
  IntBuffer of(int... items) throws MPIException {
    int extent = type.getExtent();
    return direct(ints(items.length * extent, i -> i % extent == 0 ? items[i / extent] : GAP));
  }

  IntBuffer unset(int items) throws MPIException {
    return of(ints(items, _ -> UNSET));
  }

  void expect(IntBuffer buffer, int[] items, String what) throws MPIException {
    same(contents(buffer), contents(of(items)), what + (blocking ? "" : ", non-blocking"));
  }
}
