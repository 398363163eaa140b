/*
 * calls ROUNDS: each rank sends to the next and receives from the one before, so that one rank alone talks to
 * itself. Rank 0 prints the nanoseconds that a call took.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int rank, size;
  long rounds = atol(argv[1]), out = 0, in;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  double start = MPI_Wtime();
  for (long i = 0; i < rounds; i++) {
    MPI_Send(&out, 1, MPI_LONG, (rank + 1) % size, 0, MPI_COMM_WORLD);
    MPI_Recv(&in, 1, MPI_LONG, (rank + size - 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  if (rank == 0) printf("%.1f\n", (MPI_Wtime() - start) * 1e9 / (2.0 * (double)rounds));
  return MPI_Finalize();
}
