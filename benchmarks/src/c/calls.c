/*
 * calls ROUNDS: each rank sends to the next and receives from the one before, so that one rank alone talks to itself.
 * It does so twice over, in turns: through MPI_, which a tracer sees, and through PMPI_, which it does not. So a
 * machine whose speed wanders slows both alike. Rank 0 prints the nanoseconds of a plain call, and what a tracer adds.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { TURN = 1000 };

static int next, previous;

static double turn(__typeof__(MPI_Send) *send, __typeof__(MPI_Recv) *receive) {
  long out = 0, in;
  double start = PMPI_Wtime();
  for (int i = 0; i < TURN; i++) {
    send(&out, 1, MPI_LONG, next, 0, MPI_COMM_WORLD);
    receive(&in, 1, MPI_LONG, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return PMPI_Wtime() - start;
}

int main(int argc, char **argv) {
  int rank, size;
  long turns = atol(argv[1]) / TURN;
  double plain = 0, traced = 0, nanoseconds = 1e9 / (2.0 * TURN * (double)turns);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  next = (rank + 1) % size;
  previous = (rank + size - 1) % size;
  for (long i = 0; i < turns; i++) {
    plain += turn(PMPI_Send, PMPI_Recv);
    traced += turn(MPI_Send, MPI_Recv);
  }
  if (rank == 0) printf("call %.1f added %.1f\n", plain * nanoseconds, (traced - plain) * nanoseconds);
  return MPI_Finalize();
}
