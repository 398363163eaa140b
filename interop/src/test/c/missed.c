/* Rank 1 sleeps while the others are in a barrier. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  printf("rank %d is past the first barrier\n", rank);
  fflush(stdout);
  if (rank == 1) {
    sleep(600);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
