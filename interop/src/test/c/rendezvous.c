/* Two separate jobs meet: "server" publishes a port and accepts, "client" looks it up and connects. */
#include <mpi.h>
#include <string.h>

#include "check.h"

int main(int argc, char **argv) {
  char port[MPI_MAX_PORT_NAME] = "", heard[16] = "";
  int rank, others;
  MPI_Comm other;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int serves = strcmp(argv[1], "server") == 0;
  if (serves) {
    if (rank == 0) {
      OK(MPI_Open_port(MPI_INFO_NULL, port));
      OK(MPI_Publish_name("ocean", MPI_INFO_NULL, port));
      puts("published");
      fflush(stdout);
    }
    OK(MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other));
  } else {
    if (rank == 0) OK(MPI_Lookup_name("ocean", MPI_INFO_NULL, port));
    OK(MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other));
  }
  OK(MPI_Comm_remote_size(other, &others));
  if (rank == 0) {
    OK(MPI_Sendrecv(argv[1], strlen(argv[1]), MPI_CHAR, 0, 0, heard, sizeof heard - 1, MPI_CHAR, 0, 0, other,
                    MPI_STATUS_IGNORE));
    printf("heard a %s of %d\n", heard, others);
  }
  OK(MPI_Comm_disconnect(&other));
  return MPI_Finalize();
}
