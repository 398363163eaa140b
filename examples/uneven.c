/*
 * A job to trace:
 *
 *   mpicc -o uneven examples/uneven.c && convene --trace run -n 6 ./uneven
 *
 * It has the steps of a solver on a strip of cells, but rank 2 has been given too many. Sleep stands in for the
 * arithmetic, so that the picture is much the same on any number of cores.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { STEPS = 8, HALO = 20000, SLOW_RANK = 2 };

static double edge[2 * HALO], halos[2][2 * HALO];

static void exchange_halos(int rank, int size) {
  int neighbours[] = {rank > 0 ? rank - 1 : MPI_PROC_NULL, rank + 1 < size ? rank + 1 : MPI_PROC_NULL};
  int length = rank == SLOW_RANK ? 2 * HALO : HALO;
  MPI_Request requests[4];
  MPI_Status statuses[4];
  for (int side = 0; side < 2; side++) {
    MPI_Irecv(halos[side], 2 * HALO, MPI_DOUBLE, neighbours[side], 0, MPI_COMM_WORLD, &requests[side]);
    MPI_Isend(edge, length, MPI_DOUBLE, neighbours[side], 0, MPI_COMM_WORLD, &requests[2 + side]);
  }
  MPI_Waitall(4, requests, statuses);
}

int main(int argc, char **argv) {
  int rank, size;
  char name[32];
  double residual = 1;
  MPI_Comm pair;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, 0, &pair);
  snprintf(name, sizeof name, "pair %d", rank / 2);
  MPI_Comm_set_name(pair, name);
  srand((unsigned)rank + 1);
  for (int step = 1; step <= STEPS; step++) {
    usleep((useconds_t)((rank == SLOW_RANK ? 650 : 330) + rand() % 100) * 1000);
    exchange_halos(rank, size);
    if (step % 4 == 0) {
      MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
      MPI_Gather(edge, 2 * HALO, MPI_DOUBLE, halos, 2 * HALO, MPI_DOUBLE, 0, pair);
    }
  }
  MPI_Comm_free(&pair);
  return MPI_Finalize();
}
