/* mpi_sessions SET...: as hello.c, but in a session, which must list these process sets. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

/* Open MPI 5 lists the launcher's sets but does not count them, so this reads on to the first error. */
static int is_listed(MPI_Session session, const char *wanted) {
  char name[256];
  for (int i = 0, length = sizeof name; MPI_Session_get_nth_pset(session, MPI_INFO_NULL, i, &length, name) == MPI_SUCCESS; i++) {
    if (strcmp(name, wanted) == 0) return 1;
  }
  return 0;
}

int main(int argc, char **argv) {
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm, twin;
  int rank, size, sum;
  char host[256];
  OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session));
  for (int i = 1; i < argc; i++) CHECK(is_listed(session, argv[i]));
  OK(MPI_Group_from_session_pset(session, "mpi://WORLD", &group));
  OK(MPI_Comm_create_from_group(group, "one", MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm));
  OK(MPI_Comm_create_from_group(group, "two", MPI_INFO_NULL, MPI_ERRORS_RETURN, &twin));
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);

  /* Two communicators that shared a context id would take each other's messages. */
  int share = rank + 1, decoy = -1, got;
  MPI_Request sends[2];
  MPI_Status statuses[2];
  MPI_Isend(&decoy, 1, MPI_INT, (rank + 1) % size, 0, twin, &sends[0]);
  MPI_Isend(&share, 1, MPI_INT, (rank + 1) % size, 0, comm, &sends[1]);
  MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, MPI_STATUS_IGNORE);
  OK(MPI_Allreduce(&got, &sum, 1, MPI_INT, MPI_SUM, comm));
  MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, twin, MPI_STATUS_IGNORE);
  EXPECT(decoy, got);
  MPI_Waitall(2, sends, statuses);

  gethostname(host, sizeof host);
  printf("rank %d of %d on %s: sum %d\n", rank, size, host, sum);
  MPI_Comm_free(&twin);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  return MPI_Session_finalize(&session);
}
