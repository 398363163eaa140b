/* Prints how many ranks Open MPI believes to share this one's core and package, and its CPUs after MPI_Init. */
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>

static int sharing(int part) {
  MPI_Comm split;
  int size = 0;
  MPI_Comm_split_type(MPI_COMM_WORLD, part, 0, MPI_INFO_NULL, &split);
  if (split != MPI_COMM_NULL) MPI_Comm_size(split, &size);
  return size;
}

int main(int argc, char **argv) {
  cpu_set_t before, after;
  sched_getaffinity(0, sizeof before, &before);
  MPI_Init(&argc, &argv);
  sched_getaffinity(0, sizeof after, &after);
  int core = sharing(OMPI_COMM_TYPE_CORE), package = sharing(OMPI_COMM_TYPE_SOCKET);
  printf("core %d package %d %s\n", core, package, CPU_EQUAL(&before, &after) ? "stayed" : "moved");
  return MPI_Finalize();
}
