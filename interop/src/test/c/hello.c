/* Prints its rank, the world's size, its host and the sum of 1 to that size, by an all-reduce. */
#include <glob.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

#if OMPI_MAJOR_VERSION == 4
static int runnable_threads(void) {
  glob_t threads = {0};
  int count = 0;
  glob("/proc/self/task/*/stat", 0, NULL, &threads);
  for (size_t i = 0; i < threads.gl_pathc; i++) {
    char state = 0;
    FILE *stat = fopen(threads.gl_pathv[i], "r");
    if (stat != NULL) {
      count += fscanf(stat, "%*d (%*[^)]) %c", &state) == 1 && state == 'R';
      fclose(stat);
    }
  }
  globfree(&threads);
  return count;
}
#endif

int main(int argc, char **argv) {
  int rank, size, sum;
  char host[256];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int share = rank + 1;
  MPI_Allreduce(&share, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  gethostname(host, sizeof host);
  printf("rank %d of %d on %s: sum %d\n", rank, size, host, sum);
#if OMPI_MAJOR_VERSION == 4
  /* Open MPI 4 crashes in MPI_Finalize if its progress thread has not run since MPI_Init. See docs/protocols.md. */
  while (runnable_threads() > 1) usleep(100);
#endif
  return MPI_Finalize();
}
