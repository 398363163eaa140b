package mpi;

import dev.convene.comm.Communicator;
import dev.convene.comm.InterCommunicator;
import org.jspecify.annotations.Nullable;

/** A communicator between two groups. A source, a destination or a root is of the other group. */
public final class Intercomm extends Comm {
  private static @Nullable Intercomm parent;

  Intercomm(Errhandler errhandler, @Nullable InterCommunicator delegate) {
    super(errhandler, delegate);
  }

  @Override
  public Intercomm dup() throws MPIException {
    return (Intercomm) super.dup();
  }

  @Override
  public Intercomm iDup() throws MPIException {
    return (Intercomm) super.iDup();
  }

  @Override
  public Intercomm dupWithInfo(Info info) throws MPIException {
    return (Intercomm) super.dupWithInfo(info);
  }

  @Override
  public Intercomm clone() {
    return (Intercomm) super.clone();
  }

  /** {@code MPI_Comm_remote_size}. */
  public int getRemoteSize() throws MPIException {
    return call(() -> inter().remoteSize());
  }

  /** {@code MPI_Comm_remote_group}. */
  public Group getRemoteGroup() throws MPIException {
    return call(() -> new Group(inter().remoteGroup()));
  }

  /** {@code MPI_Intercomm_merge}. */
  public Intracomm merge(boolean high) throws MPIException {
    return call(() -> new Intracomm(errhandler(), inter().merge(high)));
  }

  /** {@code MPI_Comm_get_parent}. It is a null communicator in a job that was not spawned. */
  public static synchronized Intercomm getParent() throws MPIException {
    if (parent == null) {
      parent =
          Errhandler.call(
              () -> new Intercomm(MPI.ERRORS_ARE_FATAL, Communicator.parent().orElse(null)));
    }
    return parent;
  }

  @Override
  Intercomm duplicate() {
    return new Intercomm(errhandler(), inter().duplicate());
  }

  private InterCommunicator inter() {
    return (InterCommunicator) delegate();
  }
}
