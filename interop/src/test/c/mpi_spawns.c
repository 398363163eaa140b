/* mpi_spawns COUNT: spawns one child that many times in a row, has each answer, and prints the seconds. */
#include <mpi.h>

#include "check.h"

int main(int argc, char **argv) {
  MPI_Comm other;
  int number;
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&other);
  if (other != MPI_COMM_NULL) {
    MPI_Recv(&number, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    number++;
    MPI_Send(&number, 1, MPI_INT, 0, 0, other);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
  }
  CHECK(argc == 2);
  int count = atoi(argv[1]);
  double start = MPI_Wtime();
  for (int i = 0; i < count; i++) {
    OK(MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other, MPI_ERRCODES_IGNORE));
    MPI_Send(&i, 1, MPI_INT, 0, 0, other);
    MPI_Recv(&number, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    EXPECT(i + 1, number);
    MPI_Comm_disconnect(&other);
  }
  printf("%d spawns in %.3f s\n", count, MPI_Wtime() - start);
  return MPI_Finalize();
}
