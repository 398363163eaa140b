package mpi;

import org.jspecify.annotations.Nullable;

/**
 * A non-blocking operation. It becomes null when a wait or a test finds it complete. In an array of
 * requests, Java's null counts as a null request.
 */
public class Request implements Freeable {
  /** Null unless the request is active. */
  @Nullable Pending pending;

  Request(@Nullable Pending pending) {
    this.pending = pending;
  }

  /** {@code MPI_Request_free}. It does nothing to a null request. */
  @Override
  public void free() throws MPIException {
    if (pending != null) {
      pending.detach();
      pending = null;
    }
  }

  /** {@code MPI_Cancel}. The status of a later wait tells whether it took effect. */
  public final void cancel() throws MPIException {
    if (pending != null) {
      pending.owner.run(pending::cancel);
    } else if (isNull()) {
      throw MPI.COMM_WORLD.failure(new MpiError(MPI.ERR_REQUEST, "the request is null"));
    }
  }

  /** Whether it is {@code MPI.REQUEST_NULL}, was freed, or has completed and is not persistent. */
  public final boolean isNull() {
    return pending == null && !canStart();
  }

  /** {@code MPI_Wait}. */
  public final Status waitStatus() throws MPIException {
    Pending awaited = pending;
    if (awaited == null) {
      return Status.empty();
    }
    try {
      Status status = awaited.await();
      pending = null;
      return status;
    } catch (MPIException e) {
      // An interrupt ends only the wait.
      if (!Thread.currentThread().isInterrupted()) {
        pending = null;
      }
      throw e;
    }
  }

  /** {@code MPI_Wait}, with no status. */
  public final void waitFor() throws MPIException {
    waitStatus();
  }

  /** {@code MPI_Test}. Returns null if the operation is not complete. */
  public final @Nullable Status testStatus() throws MPIException {
    return isDone() ? waitStatus() : null;
  }

  /** {@code MPI_Test}, with no status. */
  public final boolean test() throws MPIException {
    return testStatus() != null;
  }

  /** As {@link #testStatus}, but the request stays active. */
  public final @Nullable Status getStatus() throws MPIException {
    return pending == null ? Status.empty() : pending.isDone() ? pending.await() : null;
  }

  /** {@code MPI_Waitany}. The index is {@code MPI.UNDEFINED} if no request is active. */
  public static Status waitAnyStatus(Request[] requests) throws MPIException {
    return RequestArrays.awaitAny(requests);
  }

  /** The index of {@link #waitAnyStatus}. */
  public static int waitAny(Request[] requests) throws MPIException {
    return waitAnyStatus(requests).getIndex();
  }

  /** {@code MPI_Testany}. Returns null if some requests are active and none is complete. */
  public static @Nullable Status testAnyStatus(Request[] requests) throws MPIException {
    return RequestArrays.testAny(requests);
  }

  /** The index of a request that has completed, or {@code MPI.UNDEFINED}. */
  public static int testAny(Request[] requests) throws MPIException {
    Status status = testAnyStatus(requests);
    return status == null ? MPI.UNDEFINED : status.getIndex();
  }

  /** {@code MPI_Waitall}. */
  public static Status[] waitAllStatus(Request[] requests) throws MPIException {
    return RequestArrays.awaitAll(requests);
  }

  /** {@code MPI_Waitall}, with no statuses. */
  public static void waitAll(Request[] requests) throws MPIException {
    waitAllStatus(requests);
  }

  /** {@code MPI_Testall}. Returns null unless all are complete. */
  public static Status @Nullable [] testAllStatus(Request[] requests) throws MPIException {
    return RequestArrays.areDone(requests) ? waitAllStatus(requests) : null;
  }

  /** {@code MPI_Testall}, with no statuses. */
  public static boolean testAll(Request[] requests) throws MPIException {
    return testAllStatus(requests) != null;
  }

  /** {@code MPI_Waitsome}. Returns null if no request is active. */
  public static Status @Nullable [] waitSomeStatus(Request[] requests) throws MPIException {
    return RequestArrays.some(requests, true);
  }

  /** The indices of {@link #waitSomeStatus}. */
  public static int @Nullable [] waitSome(Request[] requests) throws MPIException {
    return RequestArrays.indices(waitSomeStatus(requests));
  }

  /** {@code MPI_Testsome}. Returns null if no request is active. */
  public static Status @Nullable [] testSomeStatus(Request[] requests) throws MPIException {
    return RequestArrays.some(requests, false);
  }

  /** The indices of {@link #testSomeStatus}. */
  public static int @Nullable [] testSome(Request[] requests) throws MPIException {
    return RequestArrays.indices(testSomeStatus(requests));
  }

  boolean canStart() {
    return false;
  }

  final boolean isDone() throws MPIException {
    return pending == null || pending.isDone();
  }
}
