import dev.convene.comm.CartesianGrid;
import dev.convene.comm.Communicator;
import dev.convene.comm.Located;
import dev.convene.comm.Op;
import dev.convene.comm.Slice;
import java.util.Locale;

/**
 * Solves Poisson's equation on the unit square by conjugate gradients, on a grid of ranks. Run it
 * with {@code convene -n 4 examples/ConjugateGradient.java [POINTS]}.
 *
 * <p>The exact solution is (x - x³)(y - y²). The five-point stencil has no error for a cubic, so
 * the program can report how far it is from the truth.
 */
public class ConjugateGradient {
  private static final double TOLERANCE = 1e-10;

  private final CartesianGrid grid;
  private final Communicator ranks;
  private final int points;
  private final double spacing;

  // This rank's part of the square. Its arrays hold it by rows, with a halo of one point.
  private final int top;
  private final int left;
  private final int rows;
  private final int columns;
  private final int width;
  private final double[] solution;

  private ConjugateGradient(CartesianGrid grid, int points) {
    this.grid = grid;
    this.points = points;
    ranks = grid.communicator();
    spacing = 1.0 / (points + 1);
    int[] parts = grid.dimensions();
    int[] at = grid.coordinates();
    top = points * at[0] / parts[0];
    left = points * at[1] / parts[1];
    rows = points * (at[0] + 1) / parts[0] - top;
    columns = points * (at[1] + 1) / parts[1] - left;
    width = columns + 2;
    solution = new double[(rows + 2) * width];
  }

  public static void main(String[] arguments) {
    int points = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 255;
    try (Communicator world = Communicator.world()) {
      int[] parts = CartesianGrid.dimensions(world.size(), new int[2]);
      if (points < parts[0]) {
        world.abort(2, world.size() + " ranks need at least " + parts[0] + " points along a side");
      }
      try (CartesianGrid grid = world.cartesian(new int[] {parts[1], parts[0]}, new boolean[2])) {
        ConjugateGradient solver = new ConjugateGradient(grid, points);
        long start = System.nanoTime();
        int iterations = solver.solve();
        solver.report(iterations, (System.nanoTime() - start) / 1e9);
      }
    }
  }

  /** Returns the number of iterations. */
  private int solve() {
    double[] residual = new double[solution.length];
    double[] product = new double[solution.length];
    double own = 0;
    for (int row = 1; row <= rows; row++) {
      for (int column = 1; column <= columns; column++) {
        double x = (left + column) * spacing;
        double y = (top + row) * spacing;
        double source = spacing * spacing * (6 * x * (y - y * y) + 2 * (x - x * x * x));
        residual[row * width + column] = source;
        own += source * source;
      }
    }
    double[] direction = residual.clone();
    Slice[] edges = faces(direction, 1);
    Slice[] halos = faces(direction, 0);
    double norm = ranks.allReduce(own, Op.SUM);
    double goal = norm * TOLERANCE * TOLERANCE;
    int iterations = 0;
    for (; norm > goal; iterations++) {
      grid.neighborExchange(edges, halos);
      double step = norm / ranks.allReduce(applyStencil(direction, product), Op.SUM);
      double next = ranks.allReduce(advance(step, direction, product, residual), Op.SUM);
      turn(direction, next / norm, residual);
      norm = next;
    }
    return iterations;
  }

  /** The upper, lower, left and right face, at this distance from the array's border. */
  private Slice[] faces(double[] field, int depth) {
    return new Slice[] {
      Slice.of(field, depth * width + 1, columns),
      Slice.of(field, (rows + 1 - depth) * width + 1, columns),
      Slice.strided(field, width + depth, rows, 1, width),
      Slice.strided(field, width + columns + 1 - depth, rows, 1, width)
    };
  }

  /** Returns this rank's share of the dot product of the two fields. */
  private double applyStencil(double[] in, double[] out) {
    double sum = 0;
    for (int row = 1; row <= rows; row++) {
      for (int i = row * width + 1; i <= row * width + columns; i++) {
        out[i] = 4 * in[i] - in[i - 1] - in[i + 1] - in[i - width] - in[i + width];
        sum += in[i] * out[i];
      }
    }
    return sum;
  }

  /** Returns this rank's share of the new residual's squared norm. */
  private double advance(double step, double[] direction, double[] product, double[] residual) {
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

  private static void turn(double[] direction, double kept, double[] residual) {
    for (int i = 0; i < direction.length; i++) {
      direction[i] = residual[i] + kept * direction[i];
    }
  }

  private void report(int iterations, double seconds) {
    double error = 0;
    double highest = 0;
    long index = 0;
    for (int row = 1; row <= rows; row++) {
      for (int column = 1; column <= columns; column++) {
        double x = (left + column) * spacing;
        double y = (top + row) * spacing;
        double value = solution[row * width + column];
        error = Math.max(error, Math.abs(value - (x - x * x * x) * (y - y * y)));
        if (value > highest) {
          highest = value;
          index = (long) (top + row - 1) * points + left + column - 1;
        }
      }
    }
    error = ranks.reduce(error, Op.MAX, 0);
    Located peak = ranks.maxLocation(highest, index);
    if (ranks.rank() == 0) {
      System.out.printf(
          Locale.ROOT,
          "%d iterations on %d ranks in %.6f s; peak %.6f at row %d, column %d; error %.1e%n",
          iterations,
          ranks.size(),
          seconds,
          peak.value(),
          peak.index() / points,
          peak.index() % points,
          error);
    }
  }
}
