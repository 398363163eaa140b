package mpi;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A send or a receive that can be started again each time that it has completed. */
public final class Prequest extends Request {
  private final Comm owner;
  private @Nullable Supplier<Pending> starter;

  Prequest(Comm owner, Supplier<Pending> starter) {
    super(null);
    this.owner = owner;
    this.starter = starter;
  }

  /** {@code MPI_Start}. */
  public void start() throws MPIException {
    if (starter == null || pending != null) {
      throw owner.failure(
          new MpiError(
              MPI.ERR_REQUEST, "the request " + (starter == null ? "was freed" : "is active")));
    }
    pending = owner.call(starter);
  }

  /** {@code MPI_Startall}. */
  public static void startAll(Prequest[] requests) throws MPIException {
    for (Prequest request : requests) {
      request.start();
    }
  }

  @Override
  public void free() throws MPIException {
    super.free();
    starter = null;
  }

  @Override
  boolean canStart() {
    return starter != null;
  }
}
