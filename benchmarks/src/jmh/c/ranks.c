/* The C side of benchmarks/comm. It does what BenchmarkRank.java does, and prints the same lines. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LARGEST = 16 << 20 };
static const double BATCH_SECONDS = 0.008;
static int rank;

typedef void work_t(void *data, int size);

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

static double batch(work_t *work, void *data, int size, int calls) {
  double start = seconds_on(CLOCK_MONOTONIC);
  for (int i = 0; i < calls; i++) work(data, size);
  double seconds = seconds_on(CLOCK_MONOTONIC) - start;
  MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return seconds;
}

static double micros(work_t *work, void *data, int size) {
  batch(work, data, size, 1);
  int calls = 1;
  for (double spent = 0; spent < BATCH_SECONDS; calls *= 2) spent += batch(work, data, size, calls);
  return batch(work, data, size, calls) * 1e6 / calls;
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

  char path[4096], work[16];
  snprintf(path, sizeof path, "%s.%d", argv[1], rank);
  FILE *orders = fopen(path, "r");
  void *bytes = calloc(1, LARGEST), *doubles = calloc(1, LARGEST);
  if (!orders || !bytes || !doubles) MPI_Abort(MPI_COMM_WORLD, 2);
  for (int size; fscanf(orders, "%15s %d", work, &size) == 2 && strcmp(work, "end");) {
    double value = !strcmp(work, "first")      ? (arrived - atof(getenv("LAUNCHED"))) * 1e6
                   : !strcmp(work, "cold")     ? batch(ping_pong, bytes, 8, size) * 1e6 / size / 2
                   : !strcmp(work, "pingpong") ? micros(ping_pong, bytes, size) / 2
                                               : micros(all_reduce, doubles, size);
    if (rank == 0) printf("%d %s %d %f 0\n", strcmp(host, other) ? 2 : 1, work, size, value);
    fflush(stdout);
  }
  MPI_Finalize();
}
