package mpi;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Completes any, some or all of an array of requests. */
final class RequestArrays {
  private RequestArrays() {}

  static @Nullable Status testAny(Request[] requests) throws MPIException {
    boolean anyActive = false;
    for (int i = 0; i < requests.length; i++) {
      if (isActive(requests[i])) {
        if (requests[i].isDone()) {
          return requests[i].waitStatus().at(i);
        }
        anyActive = true;
      }
    }
    return anyActive ? null : Status.empty().at(MPI.UNDEFINED);
  }

  static Status awaitAny(Request[] requests) throws MPIException {
    Status status = testAny(requests);
    if (status != null) {
      return status;
    }
    Errhandler.run(() -> dev.convene.comm.Request.awaitAny(underWay(requests)));
    return requireNonNull(testAny(requests));
  }

  static Status[] awaitAll(Request[] requests) throws MPIException {
    try {
      dev.convene.comm.Request.awaitAll(underWay(requests));
    } catch (RuntimeException e) {
      // The request that failed throws here, so that its own communicator handles the error.
      some(requests, false);
      if (!areDone(requests)) {
        throw MPI.COMM_WORLD.failure(e);
      }
    }
    Status[] statuses = new Status[requests.length];
    for (int i = 0; i < requests.length; i++) {
      statuses[i] = isActive(requests[i]) ? requests[i].waitStatus() : Status.empty();
    }
    return statuses;
  }

  static boolean areDone(Request[] requests) throws MPIException {
    for (Request request : requests) {
      if (isActive(request) && !request.isDone()) {
        return false;
      }
    }
    return true;
  }

  static Status @Nullable [] some(Request[] requests, boolean waits) throws MPIException {
    List<Status> statuses = new ArrayList<>();
    boolean anyActive = false;
    for (int i = 0; i < requests.length; i++) {
      anyActive |= isActive(requests[i]);
      if (isActive(requests[i]) && requests[i].isDone()) {
        statuses.add(requests[i].waitStatus().at(i));
      }
    }
    if (anyActive && waits && statuses.isEmpty()) {
      statuses.add(awaitAny(requests));
    }
    return anyActive ? statuses.toArray(new Status[0]) : null;
  }

  static int @Nullable [] indices(Status @Nullable [] statuses) {
    return statuses == null ? null : Arrays.stream(statuses).mapToInt(Status::getIndex).toArray();
  }

  private static boolean isActive(@Nullable Request request) {
    return request != null && request.pending != null;
  }

  private static List<dev.convene.comm.Request> underWay(Request[] requests) {
    List<dev.convene.comm.Request> found = new ArrayList<>(requests.length);
    for (Request request : requests) {
      Pending pending = request == null ? null : request.pending;
      if (pending != null && pending.request != null && !pending.isCancelled()) {
        found.add(pending.request);
      }
    }
    return found;
  }
}
