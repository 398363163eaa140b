/* The C side of benchmarks/comm. It does what Ranks.java does, and prints the same lines. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { BATCHES = 21 };
static const double WARM_UP_SECONDS = 0.3, BATCH_SECONDS = 0.02;
static int rank;

static double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static void ping_pong(void *data, int size) {
  if (rank == 0) MPI_Send(data, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  MPI_Recv(data, size, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(data, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static void all_reduce(void *data, int size) {
  MPI_Allreduce(MPI_IN_PLACE, data, size, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static double batch(void (*work)(void *, int), void *data, int size, int calls) {
  double start = seconds_on(CLOCK_MONOTONIC);
  for (int i = 0; i < calls; i++) work(data, size);
  double seconds = seconds_on(CLOCK_MONOTONIC) - start;
  MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return seconds;
}

static int ascending(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double micros(void (*work)(void *, int), int size, size_t bytes) {
  void *data = calloc(1, bytes);
  int calls = 1;
  for (double spent = 0; spent < WARM_UP_SECONDS;) {
    double seconds = batch(work, data, size, calls);
    spent += seconds;
    if (seconds < BATCH_SECONDS / 2) calls *= 2;
  }
  double times[BATCHES];
  for (int i = 0; i < BATCHES; i++) times[i] = batch(work, data, size, calls) * 1e6 / calls;
  qsort(times, BATCHES, sizeof *times, ascending);
  free(data);
  return times[BATCHES / 2];
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  char host[MPI_MAX_PROCESSOR_NAME] = "", other[MPI_MAX_PROCESSOR_NAME] = "";
  int length;
  MPI_Get_processor_name(host, &length);
  if (rank == 1) MPI_Send(host, length, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  if (rank == 0) MPI_Recv(other, sizeof other - 1, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  double arrived = seconds_on(CLOCK_REALTIME);

  for (int i = 1; i + 1 < argc; i += 2) {
    int size = atoi(argv[i + 1]);
    double value = !strcmp(argv[i], "first")      ? (arrived - atof(getenv("LAUNCHED"))) * 1e6
                   : !strcmp(argv[i], "cold")     ? batch(ping_pong, &(double){0}, 8, size) * 1e6 / size / 2
                   : !strcmp(argv[i], "pingpong") ? micros(ping_pong, size, size) / 2
                                                  : micros(all_reduce, size, size * sizeof(double));
    if (rank == 0) printf("%d %s %d %f\n", strcmp(host, other) ? 2 : 1, argv[i], size, value);
  }
  MPI_Finalize();
}
