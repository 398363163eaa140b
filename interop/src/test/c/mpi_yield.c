/* Prints whether Open MPI has decided to yield the CPU while it waits. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>

int main(int argc, char **argv) {
  int provided, index, count;
  MPI_T_cvar_handle handle;
  union {
    bool value;
    int room; /* Open MPI 4 writes an int. */
  } yields = {.room = 0};
  MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
  MPI_Init(&argc, &argv);
  if (MPI_T_cvar_get_index("mpi_yield_when_idle", &index) || MPI_T_cvar_handle_alloc(index, NULL, &handle, &count) ||
      MPI_T_cvar_read(handle, &yields)) {
    return 1;
  }
  puts(yields.value ? "yields" : "spins");
  return MPI_Finalize();
}
