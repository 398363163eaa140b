/*
 * The program of docs/tutorial.md. Each rank prints its number, and then all enter a barrier:
 *
 *   mpicc -g -o hello examples/hello.c && convene -n 3 ./hello [fail|crash|hang]
 *
 * With an argument, no rank prints its number, and rank 1 goes wrong in that way before the barrier.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int *mesh;

static void go_wrong(const char *how) {
  if (strcmp(how, "crash") == 0) {
    *mesh = 1;
  } else if (strcmp(how, "hang") == 0) {
    sleep(600);
  } else {
    fprintf(stderr, "no such mesh\n");
    exit(3);
  }
}

int main(int argc, char **argv) {
  int rank, size, length;
  char host[MPI_MAX_PROCESSOR_NAME];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Get_processor_name(host, &length);
  if (argc == 1) {
    printf("rank %d of %d on %s\n", rank, size, host);
  } else if (rank == 1) {
    go_wrong(argv[1]);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
