/* mpi_failure exit CODE | abort CODE | hang: rank 1 does that, while the others are in a barrier. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) {
    fputs("the last words of rank 1\n", stderr);
    if (strcmp(argv[1], "exit") == 0) exit(atoi(argv[2]));
    if (strcmp(argv[1], "abort") == 0) MPI_Abort(MPI_COMM_WORLD, atoi(argv[2]));
    pause();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
