/* What examples/ConjugateGradient.java does, loop for loop. It prints the same line. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double TOLERANCE = 1e-10;
static MPI_Comm grid;
static int points, top, left, rows, columns, width, length;
static double spacing, *solution;

static double *new_field(void) {
  double *field = calloc(length, sizeof(double));
  if (!field) MPI_Abort(MPI_COMM_WORLD, 2);
  return field;
}

static double sum_of(double own) {
  MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_DOUBLE, MPI_SUM, grid);
  return own;
}

/* The first elements of the upper, lower, left and right face, at this distance from the array's border. */
static void faces(double *field, int depth, double *starts[4]) {
  starts[0] = field + depth * width + 1;
  starts[1] = field + (rows + 1 - depth) * width + 1;
  starts[2] = field + width + depth;
  starts[3] = field + width + columns + 1 - depth;
}

static double apply_stencil(const double *restrict in, double *restrict out) {
  double sum = 0;
  for (int row = 1; row <= rows; row++) {
    for (int i = row * width + 1; i <= row * width + columns; i++) {
      out[i] = 4 * in[i] - in[i - 1] - in[i + 1] - in[i - width] - in[i + width];
      sum += in[i] * out[i];
    }
  }
  return sum;
}

static double advance(double step, const double *restrict direction, const double *restrict product,
                      double *restrict residual) {
  double sum = 0;
  for (int row = 1; row <= rows; row++) {
    for (int i = row * width + 1; i <= row * width + columns; i++) {
      solution[i] += step * direction[i];
      residual[i] -= step * product[i];
      sum += residual[i] * residual[i];
    }
  }
  return sum;
}

static void turn(double *restrict direction, double kept, const double *restrict residual) {
  for (int i = 0; i < length; i++) direction[i] = residual[i] + kept * direction[i];
}

static int solve(void) {
  double *residual = new_field(), *product = new_field(), *direction = new_field(), own = 0;
  for (int row = 1; row <= rows; row++) {
    for (int column = 1; column <= columns; column++) {
      double x = (left + column) * spacing, y = (top + row) * spacing;
      double source = spacing * spacing * (6 * x * (y - y * y) + 2 * (x - x * x * x));
      residual[row * width + column] = source;
      own += source * source;
    }
  }
  memcpy(direction, residual, length * sizeof(double));
  double *edges[4], *halos[4];
  faces(direction, 1, edges);
  faces(direction, 0, halos);
  int neighbors[4];
  MPI_Cart_shift(grid, 0, 1, &neighbors[0], &neighbors[1]);
  MPI_Cart_shift(grid, 1, 1, &neighbors[2], &neighbors[3]);
  MPI_Datatype types[2];
  MPI_Type_contiguous(columns, MPI_DOUBLE, &types[0]);
  MPI_Type_vector(rows, 1, width, MPI_DOUBLE, &types[1]);
  MPI_Type_commit(&types[0]);
  MPI_Type_commit(&types[1]);

  double norm = sum_of(own), goal = norm * TOLERANCE * TOLERANCE;
  int iterations = 0;
  for (; norm > goal; iterations++) {
    MPI_Request requests[8];
    MPI_Status statuses[8];
    for (int i = 0; i < 4; i++) MPI_Irecv(halos[i], 1, types[i / 2], neighbors[i], 0, grid, &requests[i]);
    for (int i = 0; i < 4; i++) MPI_Isend(edges[i], 1, types[i / 2], neighbors[i], 0, grid, &requests[4 + i]);
    MPI_Waitall(8, requests, statuses);
    double step = norm / sum_of(apply_stencil(direction, product));
    double next = sum_of(advance(step, direction, product, residual));
    turn(direction, next / norm, residual);
    norm = next;
  }
  return iterations;
}

static void report(int rank, int size, int iterations, double seconds) {
  double error = 0;
  struct {
    double value;
    int index;
  } peak = {0, 0};
  for (int row = 1; row <= rows; row++) {
    for (int column = 1; column <= columns; column++) {
      double x = (left + column) * spacing, y = (top + row) * spacing, value = solution[row * width + column];
      error = fmax(error, fabs(value - (x - x * x * x) * (y - y * y)));
      if (value > peak.value) {
        peak.value = value;
        peak.index = (top + row - 1) * points + left + column - 1;
      }
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, grid);
  MPI_Allreduce(MPI_IN_PLACE, &peak, 1, MPI_DOUBLE_INT, MPI_MAXLOC, grid);
  if (rank == 0) {
    printf("%d iterations on %d ranks in %.6f s; peak %.6f at row %d, column %d; error %.1e\n", iterations, size, seconds,
           peak.value, peak.index / points, peak.index % points, error);
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int rank, size, parts[2] = {0, 0}, at[2];
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Dims_create(size, 2, parts);
  MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){parts[1], parts[0]}, (int[]){0, 0}, 0, &grid);
  MPI_Cart_coords(grid, rank, 2, at);
  points = atoi(argv[1]);
  spacing = 1.0 / (points + 1);
  top = points * at[0] / parts[1];
  left = points * at[1] / parts[0];
  rows = points * (at[0] + 1) / parts[1] - top;
  columns = points * (at[1] + 1) / parts[0] - left;
  width = columns + 2;
  length = (rows + 2) * width;
  solution = new_field();
  double start = MPI_Wtime();
  int iterations = solve();
  report(rank, size, iterations, MPI_Wtime() - start);
  MPI_Finalize();
}
