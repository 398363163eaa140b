/* Prints what Open MPI has concluded from its launcher's keys. */
#define _GNU_SOURCE
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#include "check.h"

#define BLOCK (1 << 20)

static long bytes_written(void) {
  long bytes;
  FILE *io = fopen("/proc/self/io", "r");
  CHECK(io && fscanf(io, "rchar: %*d wchar: %ld", &bytes) == 1);
  fclose(io);
  return bytes;
}

/* Whether this rank was an aggregator of a collective write to this file. */
static int aggregates(int rank, int size, const char *path) {
  static char block[BLOCK];
  MPI_File file;
  MPI_Datatype stripes;
  MPI_Type_vector(BLOCK / 1024, 1024, 1024 * size, MPI_BYTE, &stripes);
  MPI_Type_commit(&stripes);
  OK(MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file));
  OK(MPI_File_set_view(file, rank * 1024, MPI_BYTE, stripes, "native", MPI_INFO_NULL));
  long before = bytes_written();
  OK(MPI_File_write_all(file, block, BLOCK, MPI_BYTE, MPI_STATUS_IGNORE));
  OK(MPI_File_close(&file));
  return bytes_written() - before >= BLOCK;
}

int main(int argc, char **argv) {
  CHECK(argc >= 2);
  int io = strcmp(argv[1], "io") == 0, rank, size;
  /* The library then has neither the arguments nor the directory from the process itself. */
  if (!io) OK(chdir("/"));
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  printf("rank %d of %d", rank, size);
  if (io) printf(" %s", aggregates(rank, size, "file") ? "aggregates" : "sends");
  const char *keys[] = {"command", "argv", "wdir", "ompi_np", "ompi_first_rank"};
  for (size_t i = 0; !io && i < sizeof keys / sizeof *keys; i++) {
    char value[MPI_MAX_INFO_VAL + 1] = "";
    int found;
    MPI_Info_get(MPI_INFO_ENV, keys[i], MPI_MAX_INFO_VAL, value, &found);
    printf(", %s=%s", keys[i], value);
  }
  printf("\n");
  return MPI_Finalize();
}
