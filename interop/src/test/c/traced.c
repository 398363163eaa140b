/* traced SCENARIO [COUNT]: the scenarios of the tracing tests, other than the known pattern. */
#include <mpi.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, size, count, out[1000], in[1000];

/* A pipeline whose stage 1 is slow, so that rank 3 waits for rank 2, which is not to blame. */
static void slow(void) {
  for (int i = 0; i < 3; i++) {
    if (rank > 0) MPI_Recv(in, 1, MPI_INT, rank - 1, 0, WORLD, IGNORE);
    if (rank == 1) usleep(400000);
    if (rank < size - 1) MPI_Send(out, 1, MPI_INT, rank + 1, 0, WORLD);
    MPI_Barrier(WORLD);
  }
}

static void many(void) {
  for (int i = 0; i < count; i++) {
    MPI_Request request;
    MPI_Irecv(in, 2, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
    MPI_Send(out, 2, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Wait(&request, IGNORE);
  }
}

static void polls(void) {
  for (int i = 0, found; i < count; i++) MPI_Iprobe(0, 5, WORLD, &found, IGNORE);
}

/* Rank 0 waits for rank 2, which is outside MPI, and rank 1 for all. */
static void stuck(void) {
  many();
  puts("stuck");
  fflush(stdout);
  if (rank == 0) MPI_Recv(in, 1, MPI_INT, 2, 0, WORLD, IGNORE);
  if (rank == 1) MPI_Barrier(WORLD);
  pause();
}

static void *exchange(void *comm) {
  int mine[2] = {0}, theirs[2];
  for (int i = 0; i < count; i++) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Irecv(theirs, 2, MPI_INT, 0, 0, *(MPI_Comm *)comm, &requests[0]);
    MPI_Isend(mine, 2, MPI_INT, 0, 0, *(MPI_Comm *)comm, &requests[1]);
    MPI_Waitall(2, requests, statuses);
  }
  return NULL;
}

static void threads(void) {
  pthread_t threads[4];
  MPI_Comm comms[4];
  for (int i = 0; i < 4; i++) MPI_Comm_dup(MPI_COMM_SELF, &comms[i]);
  for (int i = 0; i < 4; i++) OK(pthread_create(&threads[i], NULL, exchange, &comms[i]));
  for (int i = 0; i < 4; i++) OK(pthread_join(threads[i], NULL));
}

/* Both ranks spawn three, merge with them, and the first parent sends to the last child. */
static void spawn(char *program) {
  MPI_Comm other, all;
  MPI_Comm_get_parent(&other);
  int child = other != MPI_COMM_NULL;
  char *arguments[] = {"spawn", NULL};
  if (!child) MPI_Comm_spawn(program, arguments, 3, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
  MPI_Intercomm_merge(other, child, &all);
  MPI_Comm_set_name(all, "family");
  if (!child && rank == 0) MPI_Send(out, 5, MPI_INT, 4, 0, all);
  if (child && rank == 2) MPI_Recv(in, 5, MPI_INT, 0, 0, all, IGNORE);
  MPI_Comm_free(&all);
  MPI_Comm_disconnect(&other);
}

/* Rank 0 accepts the others, and sends to the last through a part of the communicator that joins them. */
static void port(void) {
  char name[MPI_MAX_PORT_NAME];
  MPI_Comm side, joined, part;
  MPI_Comm_split(WORLD, rank > 0, 0, &side);
  if (rank == 0) MPI_Open_port(MPI_INFO_NULL, name);
  MPI_Bcast(name, sizeof name, MPI_CHAR, 0, WORLD);
  (rank == 0 ? MPI_Comm_accept : MPI_Comm_connect)(name, MPI_INFO_NULL, 0, side, &joined);
  MPI_Comm_split(joined, rank == 1 ? MPI_UNDEFINED : 0, 0, &part);
  if (rank == 0) MPI_Send(out, 1, MPI_INT, 0, 0, part);
  if (rank == 2) MPI_Recv(in, 1, MPI_INT, 0, 0, part, IGNORE);
  MPI_Barrier(WORLD);
}

static void requests(int other) {
  MPI_Request pair[2];
  MPI_Status statuses[2];
  MPI_Message message;
  int index, done, indices[2];
  MPI_Recv_init(in, 50, MPI_INT, other, 1, WORLD, &pair[0]);
  MPI_Send_init(out, 5, MPI_INT, other, 1, WORLD, &pair[1]);
  MPI_Startall(2, pair);
  for (int i = 0; i < 2; i++) MPI_Waitany(2, pair, &index, IGNORE);
  MPI_Startall(2, pair);
  for (int left = 2; left > 0; left -= done) MPI_Waitsome(2, pair, &done, indices, statuses);
  for (int i = 0; i < 2; i++) MPI_Request_free(&pair[i]);

  MPI_Issend(out, 7, MPI_INT, other, 2, WORLD, &pair[1]);
  MPI_Probe(other, 2, WORLD, IGNORE);
  MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, statuses);
  EXPECT(2, statuses[0].MPI_TAG);
  MPI_Mrecv(in, 50, MPI_INT, &message, IGNORE);
  for (done = 0; !done;) MPI_Test(&pair[1], &done, IGNORE);

  MPI_Irecv(in, 50, MPI_INT, other, 3, WORLD, pair);
  MPI_Cancel(pair);
  MPI_Wait(pair, IGNORE);
  MPI_Send(out, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  MPI_Recv(in, 9, MPI_INT, MPI_PROC_NULL, 0, WORLD, IGNORE);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  CHECK(MPI_Ssend(out, 9, MPI_DATATYPE_NULL, other, 0, WORLD) != MPI_SUCCESS);
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
}

static void collectives(void) {
  int counts[] = {2, 3}, places[] = {0, 10}, mine[] = {counts[rank], counts[rank]}, sizes[] = {2}, round[] = {1};
  MPI_Request request;
  MPI_Comm ring, copy;
  if (rank == 0) MPI_Gatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, 0, WORLD);
  if (rank == 1) MPI_Gatherv(out, 3, MPI_INT, NULL, NULL, NULL, MPI_DATATYPE_NULL, 0, WORLD);
  MPI_Scatter(out, 6, MPI_INT, in, 6, MPI_INT, 1, WORLD);
  MPI_Alltoallv(out, counts, places, MPI_INT, in, mine, places, MPI_INT, WORLD);
  MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
  MPI_Iallgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 11, MPI_INT, WORLD, &request);
  MPI_Wait(&request, IGNORE);
  MPI_Cart_create(WORLD, 1, sizes, round, 0, &ring);
  MPI_Comm_idup(ring, &copy, &request);
  MPI_Wait(&request, IGNORE);
  MPI_Neighbor_alltoall(out, 4, MPI_INT, in, 4, MPI_INT, copy);
}

/* Only rank 1 is in the first group. Both ranks are in the second, in reverse order. */
static void groups(void) {
  int members[] = {1, 0};
  MPI_Group all, some;
  MPI_Comm made;
  MPI_Comm_group(WORLD, &all);
  MPI_Group_incl(all, 1, members, &some);
  MPI_Comm_create(WORLD, some, &made);
  MPI_Group_incl(all, 2, members, &some);
  MPI_Comm_create_group(WORLD, some, 0, &made);
}

static void files_and_windows(int other) {
  MPI_File file;
  MPI_Win window;
  int *memory;
  OK(MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
  OK(MPI_File_write_at_all(file, rank * 400, out, 100, MPI_INT, IGNORE));
  OK(MPI_File_read_at(file, rank * 400, in, 30, MPI_INT, IGNORE));
  OK(MPI_File_close(&file));
  MPI_Win_allocate(100, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  MPI_Put(out, 13, MPI_INT, other, 0, 13, MPI_INT, window);
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

int main(int argc, char **argv) {
  int threaded = strcmp(argv[1], "threads") == 0, provided;
  MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Comm_size(WORLD, &size);
  count = argc > 2 ? atoi(argv[2]) : 0;
  if (strcmp(argv[1], "slow") == 0) slow();
  if (strcmp(argv[1], "many") == 0) many();
  if (strcmp(argv[1], "polls") == 0) polls();
  if (strcmp(argv[1], "stuck") == 0) stuck();
  if (strcmp(argv[1], "spawn") == 0) spawn(argv[0]);
  if (strcmp(argv[1], "port") == 0) port();
  if (threaded) EXPECT(MPI_THREAD_MULTIPLE, provided);
  if (threaded) threads();
  if (strcmp(argv[1], "variety") == 0) {
    requests(1 - rank);
    collectives();
    groups();
    files_and_windows(1 - rank);
  }
  printf("done %d of %d\n", rank, size);
  return MPI_Finalize();
}
