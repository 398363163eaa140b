import mpi.MPI;
import mpi.MPIException;

/**
 * Passes each rank's number around a ring, with the Java API of Open MPI. Run it with {@code
 * convene -n 4 examples/MpiHello.java}.
 */
public class MpiHello {
  public static void main(String[] arguments) throws MPIException {
    MPI.Init(arguments);
    int rank = MPI.COMM_WORLD.getRank();
    int size = MPI.COMM_WORLD.getSize();

    int[] number = {rank};
    MPI.COMM_WORLD.sendRecvReplace(
        number, 1, MPI.INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0);
    String host = MPI.getProcessorName();
    System.out.println("rank " + rank + " of " + size + " on " + host + " heard from " + number[0]);

    MPI.COMM_WORLD.reduce(number, 1, MPI.INT, MPI.SUM, 0);
    if (rank == 0) {
      System.out.println("the ranks add up to " + number[0]);
    }
    MPI.Finalize();
  }
}
