/* Rank 0 asks and rank 1 answers, so rank 0 waits whatever the scheduler does. With LIBRARY or MAIN, it is one half. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int ask(void);

#ifndef MAIN
int ask(void) {
  int question = 0, answer = 0;
  MPI_Sendrecv(&question, 1, MPI_INT, 1, 0, &answer, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* waits */
  return answer;
}
#endif

#ifndef LIBRARY
int main(int argc, char **argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    printf("size %d\n", ask());
  } else {
    MPI_Recv(&size, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    usleep(1000); /* The wait must exceed the error of the clocks. */
    MPI_Send(&size, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  }
  MPI_Finalize();
  return 0;
}
#endif
