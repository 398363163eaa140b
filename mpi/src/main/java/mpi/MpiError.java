package mpi;

import dev.convene.comm.CommException;
import dev.convene.pmix.PmixException;

/** An error on its way to the public method that gives it to an {@link Errhandler}. */
final class MpiError extends RuntimeException {
  final int errorClass;

  MpiError(int errorClass, String message) {
    super(message);
    this.errorClass = errorClass;
  }

  /** Gives a failure of comm or of PMIx its MPI class. Any other exception is thrown again. */
  static int classOf(RuntimeException failure) {
    return switch (failure) {
      case MpiError error -> error.errorClass;
      case CommException error ->
          switch (error.reason()) {
            case TOO_LONG -> MPI.ERR_TRUNCATE;
            case MISMATCH -> MPI.ERR_NOT_SAME;
            case OP_FAILED -> MPI.ERR_OP;
            case PEER_LOST -> MPI.ERR_PROC_ABORTED;
            default -> MPI.ERR_OTHER;
          };
      case IllegalArgumentException _, IndexOutOfBoundsException _, ArithmeticException _ ->
          MPI.ERR_ARG;
      case IllegalStateException _, PmixException _ -> MPI.ERR_OTHER;
      default -> throw failure;
    };
  }

  /** The name of a class in C, such as "MPI_ERR_RANK". */
  static String nameOf(int errorClass) {
    for (java.lang.reflect.Field field : MPI.class.getFields()) {
      try {
        if (field.getName().startsWith("ERR_") && field.getInt(null) == errorClass) {
          return "MPI_" + field.getName();
        }
      } catch (IllegalAccessException e) {
        throw new LinkageError("a public field cannot be read", e);
      }
    }
    return "MPI error " + errorClass;
  }

  static int checkCount(int count) {
    if (count < 0) {
      throw new MpiError(MPI.ERR_COUNT, "a count must not be negative, but is " + count);
    }
    return count;
  }

  /** Checks that an array has an entry for each block. As in C, it may have more. */
  static void checkLength(int length, int needed, String what) {
    if (length < needed) {
      throw new MpiError(MPI.ERR_ARG, needed + " " + what + " are needed, but there are " + length);
    }
  }

  static int checkRank(int rank, int size, int errorClass) {
    if (rank < 0 || rank >= size) {
      throw new MpiError(errorClass, "there is no rank " + rank + " among " + size);
    }
    return rank;
  }
}
