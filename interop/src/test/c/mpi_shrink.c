/* mpi_shrink kill|exit: rank 1 ends in that way. The others shrink their world, and go on as hello.c. */
#include <mpi.h>

#include <mpi-ext.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

int main(int argc, char **argv) {
  MPI_Comm rest;
  int rank, size, sum, class;
  char host[256];
  CHECK(argc == 2);
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1 && strcmp(argv[1], "kill") == 0) raise(SIGKILL);
  if (rank == 1) _exit(3);

  MPI_Error_class(MPI_Recv(&sum, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE), &class);
  EXPECT(MPIX_ERR_PROC_FAILED, class);
  OK(MPIX_Comm_shrink(MPI_COMM_WORLD, &rest));
  MPI_Comm_rank(rest, &rank);
  MPI_Comm_size(rest, &size);
  int share = rank + 1;
  OK(MPI_Allreduce(&share, &sum, 1, MPI_INT, MPI_SUM, rest));
  gethostname(host, sizeof host);
  printf("rank %d of %d on %s: sum %d\n", rank, size, host, sum);
  return MPI_Finalize();
}
