package dev.convene.interop.mpijava;

import static dev.convene.interop.mpijava.Checks.check;
import static dev.convene.interop.mpijava.Checks.direct;
import static dev.convene.interop.mpijava.Checks.failing;
import static dev.convene.interop.mpijava.Checks.ints;
import static dev.convene.interop.mpijava.Checks.same;
import static mpi.MPI.COMM_WORLD;
import static mpi.MPI.INT;

import mpi.MPI;
import mpi.MPIException;

/** Runs every case that needs no second job. It takes 5 ranks. */
public final class AllCases {
  private AllCases() {}

  public static void main(String[] arguments) throws MPIException {
    failing(MPI.ERR_OTHER, "MPI.Init was not called", COMM_WORLD::barrier);
    check(!MPI.isInitialized(), "not initialized");
    same(MPI.InitThread(arguments, MPI.THREAD_MULTIPLE), MPI.THREAD_MULTIPLE, "level");
    same(COMM_WORLD.getErrhandler(), MPI.ERRORS_ARE_FATAL, "the first handler");
    COMM_WORLD.setErrhandler(MPI.ERRORS_RETURN);
    failing(MPI.ERR_OTHER, "already", () -> MPI.Init(arguments));

    MessageCases.run();
    DatatypeCases.run();
    CollectiveCases.run();
    ReductionCases.run();
    CommunicatorCases.run();
    TopologyCases.run();
    EnvironmentCases.run();

    // Finalize must deliver a long send that nobody waits for.
    if (COMM_WORLD.getRank() == 0) {
      COMM_WORLD
          .iSend(direct(ints(MessageCases.LONG, i -> i)), MessageCases.LONG, INT, 1, 0)
          .free();
    } else if (COMM_WORLD.getRank() == 1) {
      int[] last = new int[MessageCases.LONG];
      COMM_WORLD.recv(last, last.length, INT, 0, 0);
      same(last, ints(last.length, i -> i), "a freed send");
    }
    Checks.passed("rank");
    MPI.Finalize();
    check(MPI.isInitialized() && MPI.isFinalized(), "finalized");
    failing(MPI.ERR_OTHER, "MPI.Finalize was already called", COMM_WORLD::getRank);
  }
}
