/*
 * A job that survives crashes, hangs and lost hosts:
 *
 *   mpicc -o checkpoint examples/checkpoint.c
 *   convene --max-restarts 3 --watchdog 30s -n 4 ./checkpoint state.bin
 *
 * Heat spreads along a rod, of which each rank has a piece. Every few steps, rank 0 saves the whole rod in the file.
 * A run that finds the file goes on from there, so the program needs to know nothing of Convene.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CELLS = 8, STEPS = 100, SAVE_EVERY = 10 };

static void fail(const char *path) {
  perror(path);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

/* Returns the number of steps that the file has behind it. */
static int load(const char *path, double *rod, size_t length) {
  int step = 0;
  FILE *file = fopen(path, "rb");
  if (!file) {
    rod[0] = 1000;
  } else if (fread(&step, sizeof step, 1, file) != 1 || fread(rod, sizeof *rod, length, file) != length ||
             fclose(file)) {
    fail(path);
  }
  return step;
}

/* The rename leaves either the old checkpoint or the new one, whenever the job is killed. */
static void save(const char *path, const double *rod, size_t length, int step) {
  char draft[4096];
  snprintf(draft, sizeof draft, "%s.new", path);
  FILE *file = fopen(draft, "wb");
  if (!file || fwrite(&step, sizeof step, 1, file) != 1 || fwrite(rod, sizeof *rod, length, file) != length ||
      fclose(file) || rename(draft, path)) {
    fail(draft);
  }
}

/* piece[0] and piece[CELLS + 1] are the neighbours' cells. At the rod's ends, no heat leaves. */
static void advance(double *piece, int rank, int size) {
  int left = rank > 0 ? rank - 1 : MPI_PROC_NULL, right = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
  piece[0] = piece[1];
  piece[CELLS + 1] = piece[CELLS];
  MPI_Sendrecv(&piece[1], 1, MPI_DOUBLE, left, 0, &piece[CELLS + 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  MPI_Sendrecv(&piece[CELLS], 1, MPI_DOUBLE, right, 0, &piece[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  double old[CELLS + 2];
  memcpy(old, piece, sizeof old);
  for (int cell = 1; cell <= CELLS; cell++) {
    piece[cell] = (old[cell - 1] + 2 * old[cell] + old[cell + 1]) / 4;
  }
}

int main(int argc, char **argv) {
  int rank, size, step = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const char *path = argc > 1 ? argv[1] : "state.bin";
  size_t length = (size_t)size * CELLS;
  double *rod = calloc(length, sizeof *rod), piece[CELLS + 2];
  if (rank == 0) {
    step = load(path, rod, length);
    printf("%d ranks start at step %d\n", size, step);
  }
  MPI_Bcast(&step, 1, MPI_INT, 0, MPI_COMM_WORLD);
  MPI_Scatter(rod, CELLS, MPI_DOUBLE, piece + 1, CELLS, MPI_DOUBLE, 0, MPI_COMM_WORLD);

  while (step < STEPS) {
    advance(piece, rank, size);
    if (++step % SAVE_EVERY == 0) {
      MPI_Gather(piece + 1, CELLS, MPI_DOUBLE, rod, CELLS, MPI_DOUBLE, 0, MPI_COMM_WORLD);
      if (rank == 0) {
        save(path, rod, length, step);
        /* Output also tells the watchdog that the job makes progress. */
        printf("saved step %d\n", step);
      }
    }
  }
  if (rank == 0) {
    printf("after %d steps, the first cell has %.17g and the middle one %.17g\n", step, rod[0], rod[length / 2]);
  }
  free(rod);
  MPI_Finalize();
  return 0;
}
