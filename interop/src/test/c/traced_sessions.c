/*
 * traced_sessions [world]: three ranks use two sessions at once, and a third after both have ended. With an argument,
 * they also use MPI_Init and MPI_Finalize while the first is open.
 */
#include <mpi.h>
#include <unistd.h>

#include "check.h"

static MPI_Session begin(void) {
  MPI_Session session;
  OK(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session));
  return session;
}

static MPI_Group group_of(MPI_Session session, int size, const int *ranks) {
  MPI_Group all, some;
  OK(MPI_Group_from_session_pset(session, "mpi://WORLD", &all));
  OK(MPI_Group_incl(all, size, ranks, &some));
  OK(MPI_Group_free(&all));
  return some;
}

static MPI_Comm comm_of(MPI_Session session, const char *name, int size, const int *ranks) {
  MPI_Comm comm;
  MPI_Group group = group_of(session, size, ranks);
  OK(MPI_Comm_create_from_group(group, name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm));
  OK(MPI_Comm_set_name(comm, name));
  OK(MPI_Group_free(&group));
  return comm;
}

/* Rank 1 sends to rank 2, which is the first of the other side. */
static void bridge(MPI_Session session, int rank) {
  MPI_Comm comm;
  MPI_Group one = group_of(session, 1, (int[]){1}), two = group_of(session, 2, (int[]){2, 0});
  int values[3] = {0};
  OK(MPI_Intercomm_create_from_groups(rank == 1 ? one : two, 0, rank == 1 ? two : one, 0, "bridge", MPI_INFO_NULL,
                                      MPI_ERRORS_ARE_FATAL, &comm));
  OK(MPI_Comm_set_name(comm, "bridge"));
  if (rank == 1) OK(MPI_Send(values, 3, MPI_INT, 0, 0, comm));
  if (rank == 2) OK(MPI_Recv(values, 3, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE));
  OK(MPI_Comm_free(&comm));
  OK(MPI_Group_free(&one));
  OK(MPI_Group_free(&two));
}

int main(int argc, char **argv) {
  int rank, size, sum = 0;
  char host[256];
  MPI_Session first = begin(), second = begin();
  if (argc > 1) OK(MPI_Init(&argc, &argv));
  MPI_Comm all = comm_of(first, "all", 3, (int[]){0, 1, 2});
  MPI_Comm_rank(all, &rank);
  MPI_Comm_size(all, &size);
  if (argc > 1) OK(MPI_Finalize());
  if (rank != 1) {
    MPI_Comm ends = comm_of(second, "ends", 2, (int[]){2, 0});
    OK(rank == 0 ? MPI_Send(&sum, 1, MPI_INT, 0, 0, ends) : MPI_Recv(&sum, 1, MPI_INT, 1, 0, ends, MPI_STATUS_IGNORE));
    OK(MPI_Comm_free(&ends));
  }
  bridge(first, rank);
  OK(MPI_Barrier(all));
  OK(MPI_Comm_free(&all));
  OK(MPI_Session_finalize(&second));
  OK(MPI_Session_finalize(&first));

  MPI_Session third = begin();
  MPI_Comm again = comm_of(third, "again", 3, (int[]){0, 1, 2});
  OK(MPI_Allreduce(&(int){rank + 1}, &sum, 1, MPI_INT, MPI_SUM, again));
  gethostname(host, sizeof host);
  printf("rank %d of %d on %s: sum %d\n", rank, size, host, sum);
  OK(MPI_Comm_free(&again));
  return MPI_Session_finalize(&third);
}
