/*
 * The example that checkpoints, with a fault in each attempt. FAULTS has a letter for each: the last rank crashes (c),
 * hangs (h) or kills the Convene of its host (l), between the attempt's second and third checkpoint.
 */
#include "../../../../examples/checkpoint.c"

#include <signal.h>
#include <unistd.h>

int MPI_Gather(const void *from, int count, MPI_Datatype type, void *to, int each, MPI_Datatype as, int root,
               MPI_Comm world) {
  static int calls;
  int rank, size;
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &size);
  const char *faults = getenv("FAULTS");
  size_t attempt = (size_t)atoi(getenv("CONVENE_RESTART"));
  if (++calls == 1 && rank == size - 1) {
    char host[256];
    gethostname(host, sizeof host);
    printf("attempt %zu has rank %d on %s\n", attempt, rank, host);
  } else if (calls == 3) {
    /* Rank 0 has then saved the second checkpoint. */
    MPI_Barrier(world);
    if (rank == size - 1 && attempt < strlen(faults)) {
      if (faults[attempt] == 'c') raise(SIGSEGV);
      if (faults[attempt] == 'l') kill(getppid(), SIGKILL);
      for (;;) pause();
    }
  }
  return PMPI_Gather(from, count, type, to, each, as, root, world);
}
