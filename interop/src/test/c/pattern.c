/* The known pattern of four ranks that the tests of traces expect. Others repeat it in Fortran, Python and Java. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

int main(int argc, char **argv) {
  int rank, size, ints[200] = {0}, more[200];
  double doubles[25] = {0}, others[25];
  char host[256], bytes[1000] = {0};
  MPI_Comm world = MPI_COMM_WORLD, twin, half, bridge, merged, again;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &size);
  int right = (rank + 1) % size, left = (rank + size - 1) % size, odd = rank % 2;

  for (int i = 0; i < 10; i++) {
    if (!odd) MPI_Send(ints, 100, MPI_INT, right, i, world);
    /* Not from any source, on which MPICH 5 hangs across hosts, also under its own launcher. */
    MPI_Recv(more, 200, MPI_INT, left, MPI_ANY_TAG, world, MPI_STATUS_IGNORE);
    if (odd) MPI_Send(ints, 100, MPI_INT, right, i, world);
  }
  for (int i = 0; i < 5; i++) {
    MPI_Request requests[2];
    MPI_Irecv(others, 25, MPI_DOUBLE, right, 50, world, &requests[0]);
    MPI_Isend(doubles, 20, MPI_DOUBLE, left, 50, world, &requests[1]);
    MPI_Status *volatile ignored = MPI_STATUSES_IGNORE; /* GCC takes MPICH's for an empty array. */
    MPI_Waitall(2, requests, ignored);
  }
  for (int i = 0; i < 3; i++) MPI_Allreduce(MPI_IN_PLACE, doubles, 4, MPI_DOUBLE, MPI_SUM, world);
  MPI_Bcast(bytes, 1000, MPI_BYTE, 1, world);

  MPI_Comm_dup(world, &twin);
  MPI_Comm_set_name(twin, "</script><b>\"twin\" & a name that is longer than one record");
  MPI_Barrier(twin);
  MPI_Comm_free(&twin);

  MPI_Comm_split(world, odd, -rank, &half);
  MPI_Comm_set_name(half, odd ? "odd" : "even");
  MPI_Sendrecv(ints, 2, MPI_INT, rank / 2, 0, more, 2, MPI_INT, rank / 2, 0, half, MPI_STATUS_IGNORE);

  MPI_Intercomm_create(half, 0, world, odd ? 2 : 3, 99, &bridge);
  MPI_Comm_set_name(bridge, "bridge");
  if (odd) MPI_Recv(more, 3, MPI_INT, rank / 2, 7, bridge, MPI_STATUS_IGNORE);
  if (!odd) MPI_Send(ints, 3, MPI_INT, rank / 2, 7, bridge);
  MPI_Intercomm_merge(bridge, odd, &merged);
  MPI_Comm_set_name(merged, "merged");
  MPI_Barrier(merged);
  MPI_Comm_free(&merged);
  MPI_Comm_free(&bridge);
  MPI_Comm_free(&half);

  MPI_Comm_dup(world, &again);
  MPI_Comm_set_name(again, "again");
  MPI_Barrier(again);
  MPI_Comm_free(&again);

  OK(gethostname(host, sizeof host));
  printf("rank %d of %d on %s: sum %d\n", rank, size, host, size * (size + 1) / 2);
  fflush(stdout);
  if (argc > 1 && strcmp(argv[1], "linger") == 0) pause();
  return MPI_Finalize();
}
