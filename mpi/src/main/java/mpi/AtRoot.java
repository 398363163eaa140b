package mpi;

import dev.convene.comm.Communicator;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.Supplier;

/** Runs the step of a collective that only its root can take, so that all ranks share a failure. */
final class AtRoot {
  private AtRoot() {}

  /** Returns the step's result on the root, and nothing elsewhere. */
  static <T> Optional<T> run(Communicator comm, int root, Supplier<T> step) {
    Optional<T> result = Optional.empty();
    int errorClass = MPI.SUCCESS;
    String message = "";
    if (comm.rank() == MpiError.checkRank(root, comm.size(), MPI.ERR_ROOT)) {
      try {
        result = Optional.of(step.get());
      } catch (RuntimeException e) {
        errorClass = MpiError.classOf(e);
        message = String.valueOf(e.getMessage());
      }
    }
    errorClass = comm.broadcast(errorClass, root);
    if (errorClass != MPI.SUCCESS) {
      char[] text = Arrays.copyOf(message.toCharArray(), comm.broadcast(message.length(), root));
      comm.broadcast(text, root);
      throw new MpiError(errorClass, new String(text));
    }
    return result;
  }
}
