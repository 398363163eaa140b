package mpi;

import dev.convene.comm.Communicator;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What an error does: it ends the job, or it is thrown as an {@link MPIException}. */
public final class Errhandler {
  private final boolean fatal;

  Errhandler(boolean fatal) {
    this.fatal = fatal;
  }

  /** Runs a call that concerns no communicator. Its errors go to the world's handler. */
  static <T extends @Nullable Object> T call(Supplier<T> call) throws MPIException {
    return MPI.COMM_WORLD.call(call);
  }

  static void run(Runnable call) throws MPIException {
    MPI.COMM_WORLD.run(call);
  }

  /** Ends the job, or returns the exception to throw. */
  MPIException handle(RuntimeException failure) {
    int errorClass = MpiError.classOf(failure);
    String message = MpiError.nameOf(errorClass) + ": " + failure.getMessage();
    if (fatal && Lifecycle.isRunning()) {
      int status = errorClass > 0 && errorClass < 256 ? errorClass : 1;
      Communicator.world().abort(status, message + describeCall());
    }
    return new MPIException(errorClass, message, failure instanceof MpiError ? null : failure);
  }

  boolean isFatal() {
    return fatal;
  }

  /** The method that the program called, and the program's line. */
  private static String describeCall() {
    String method = "";
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      if (!frame.getClassName().startsWith("mpi.")) {
        return " (in %s at %s:%d)".formatted(method, frame.getFileName(), frame.getLineNumber());
      }
      method = frame.getMethodName();
    }
    return "";
  }
}
