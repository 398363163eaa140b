/* Spawns itself once. The parent and the child each print their MPI_UNIVERSE_SIZE. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
  MPI_Comm other;
  int *universe, known;
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&other);
  const char *role = other == MPI_COMM_NULL ? "parent" : "child";
  if (other == MPI_COMM_NULL) {
    MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
  }
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &universe, &known);
  if (known) {
    printf("%s %d\n", role, *universe);
  } else {
    printf("%s unset\n", role);
  }
  MPI_Comm_disconnect(&other);
  return MPI_Finalize();
}
