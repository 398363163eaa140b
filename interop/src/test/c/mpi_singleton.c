/* mpi_singleton parent|child|abort: spawns one child and waits for it, and one of the two fails. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

int main(int argc, char **argv) {
  MPI_Comm other;
  int number;
  CHECK(argc == 2);
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&other);
  int is_child = other != MPI_COMM_NULL;
  if (!is_child) {
    OK(MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other, MPI_ERRCODES_IGNORE));
  }
  OK(MPI_Barrier(other));
  if (strcmp(argv[1], is_child ? "child" : "parent") == 0) _exit(3);
  if (strcmp(argv[1], "abort") == 0 && !is_child) MPI_Abort(MPI_COMM_WORLD, 4);
  MPI_Recv(&number, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
