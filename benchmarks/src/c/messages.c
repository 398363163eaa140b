/*
 * Times messages between 2 ranks. For each workload, rank 0 prints its name and the microseconds
 * that one operation takes: the median of many short rounds, so a round that lost its core is ignored.
 *
 * The workload "cache-line" makes no MPI call. It is the time that the two cores need to pass one
 * cache line, which changes severalfold when a hypervisor moves them.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 41, LARGE = 1 << 20, SHARED = 512 };

static int rank;
static char *shared;
static double sent[LARGE / sizeof(double)], received[LARGE / sizeof(double)];

/* One message each way. */
static void ping_pong(int bytes) {
  if (rank == 0) MPI_Send(sent, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  MPI_Recv(received, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(sent, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static void all_reduce(int bytes) {
  MPI_Allreduce(sent, received, bytes / (int)sizeof(double), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

/* One write each way, to lines that are far enough apart not to be prefetched together. */
static void cache_line(int offset) {
  static long count;
  volatile long *there = (volatile long *)shared, *back = (volatile long *)(shared + offset);
  count++;
  if (rank == 0) *there = count;
  while (*(rank == 0 ? back : there) != count) continue;
  if (rank == 1) *back = count;
}

static int ascending(const void *a, const void *b) {
  double x = *(const double *)a, y = *(const double *)b;
  return (x > y) - (x < y);
}

/* Each call of `work` is this many operations. */
static void measure(const char *name, void (*work)(int), int operations, int bytes, int calls) {
  double times[ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    double start = MPI_Wtime();
    for (int call = 0; call < calls; call++) work(bytes);
    times[round] = (MPI_Wtime() - start) * 1e6 / calls / operations;
  }
  qsort(times, ROUNDS, sizeof *times, ascending);
  if (rank == 0) printf("%s %.4f\n", name, times[ROUNDS / 2]);
}

int main(int argc, char **argv) {
  int size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (size != 2) MPI_Abort(MPI_COMM_WORLD, 2);
  for (size_t i = 0; i < LARGE / sizeof(double); i++) sent[i] = 1;
  MPI_Win window;
  MPI_Aint bytes;
  int unit;
  MPI_Win_allocate_shared(rank == 0 ? SHARED : 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);
  MPI_Win_shared_query(window, 0, &bytes, &unit, &shared);
  if (rank == 0) memset(shared, 0, SHARED);
  MPI_Barrier(MPI_COMM_WORLD);

  measure("cache-line", cache_line, 2, SHARED / 2, 500);
  measure("ping-pong-8B", ping_pong, 2, 8, 500);
  measure("all-reduce-8B", all_reduce, 1, 8, 500);
  measure("ping-pong-1MiB", ping_pong, 2, LARGE, 2);
  measure("all-reduce-1MiB", all_reduce, 1, LARGE, 2);
  if (received[0] != 2) MPI_Abort(MPI_COMM_WORLD, 3);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
