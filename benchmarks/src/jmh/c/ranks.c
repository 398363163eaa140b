/* The C side of benchmarks/comm. It does what Turns.java and its subclasses do, and prints the same lines. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { LARGEST = 16 << 20 };
static const double BATCH_SECONDS = 0.008;
static int rank;
static unsigned char *bytes;
static double *doubles;
static MPI_Datatype column;

typedef void work_t(int size);

static double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + now.tv_nsec / 1e9;
}

static void require(bool holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "rank %d: %s is wrong\n", rank, what);
  MPI_Abort(MPI_COMM_WORLD, 2);
}

static void ping_pong(int size) {
  if (rank == 0) MPI_Send(bytes, size, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  MPI_Recv(bytes, size, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(bytes, size, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static void check_ping_pong(int size) {
  for (int i = 0; i < size; i++) bytes[i] = rank == 0 ? i % 127 + 1 : 0;
  ping_pong(size);
  for (int i = 0; i < size; i++) require(bytes[i] == i % 127 + 1, "the ping-pong");
}

static void all_reduce(int size) { MPI_Allreduce(MPI_IN_PLACE, doubles, size, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); }

static void check_all_reduce(int size) {
  for (int i = 0; i < size; i++) doubles[i] = i + rank + 1;
  all_reduce(size);
  for (int i = 0; i < size; i++) require(doubles[i] == 2 * i + 3, "the all-reduce");
  memset(doubles, 0, size * sizeof(double));
}

/* The two ranks lie side by side in a ring, so each is the other's left and right neighbour. */
static void halo(int size) {
  double *row = doubles + size + 2;
  MPI_Request requests[4];
  MPI_Status statuses[4];
  MPI_Irecv(row + size + 1, 1, column, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Irecv(row, 1, column, 1 - rank, 1, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(row + 1, 1, column, 1 - rank, 0, MPI_COMM_WORLD, &requests[2]);
  MPI_Isend(row + size, 1, column, 1 - rank, 1, MPI_COMM_WORLD, &requests[3]);
  MPI_Waitall(4, requests, statuses);
}

static void check_halo(int size) {
  int width = size + 2;
  for (int i = 0; i < width * width; i++) doubles[i] = 2 * i + rank;
  halo(size);
  for (int i = width; i <= size * width; i += width) {
    require(doubles[i] == 2 * (i + size) + 1 - rank && doubles[i + size + 1] == 2 * (i + 1) + 1 - rank, "the halo");
  }
}

static double batch(work_t *work, int size, int calls) {
  double start = seconds_on(CLOCK_MONOTONIC);
  for (int i = 0; i < calls; i++) work(size);
  double seconds = seconds_on(CLOCK_MONOTONIC) - start;
  MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  return seconds;
}

static double micros(work_t *work, work_t *check, int size) {
  check(size);
  batch(work, size, 1);
  int calls = 1;
  for (double spent = 0; spent < BATCH_SECONDS; calls *= 2) spent += batch(work, size, calls);
  return batch(work, size, calls) * 1e6 / calls;
}

static double run(const char *work, int size) {
  if (!strcmp(work, "cold")) {
    double each = batch(ping_pong, 8, size) * 1e6 / size / 2;
    check_ping_pong(8);
    return each;
  }
  if (!strcmp(work, "pingpong")) return micros(ping_pong, check_ping_pong, size) / 2;
  if (!strcmp(work, "allreduce")) return micros(all_reduce, check_all_reduce, size);
  require(!strcmp(work, "halo"), "the workload's name");
  MPI_Type_vector(size, 1, size + 2, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  double each = micros(halo, check_halo, size);
  MPI_Type_free(&column);
  return each;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  char host[MPI_MAX_PROCESSOR_NAME] = "", other[MPI_MAX_PROCESSOR_NAME] = "";
  int length, ranks;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  require(ranks == 2, "the world's size");
  MPI_Get_processor_name(host, &length);
  if (rank == 1) MPI_Send(host, length, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  if (rank == 0) MPI_Recv(other, sizeof other - 1, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  double arrived = seconds_on(CLOCK_REALTIME);

  char path[4096], work[16];
  snprintf(path, sizeof path, "%s.%d", argv[1], rank);
  FILE *orders = fopen(path, "r");
  bytes = calloc(1, LARGEST);
  doubles = calloc(1, LARGEST);
  if (!orders || !bytes || !doubles) MPI_Abort(MPI_COMM_WORLD, 2);
  for (int size; fscanf(orders, "%15s %d", work, &size) == 2 && strcmp(work, "end");) {
    double value = !strcmp(work, "first") ? (arrived - atof(getenv("LAUNCHED"))) * 1e6 : run(work, size);
    if (rank == 0) printf("%d %s %d %f 0\n", strcmp(host, other) ? 2 : 1, work, size, value);
    fflush(stdout);
  }
  MPI_Finalize();
}
