package dev.convene.comm;

import static dev.convene.comm.PointToPoint.NO_RANK;
import static dev.convene.comm.SimulatedRank.assertFails;
import static dev.convene.comm.SimulatedRank.runJobs;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.convene.comm.CartesianGrid.Shift;
import dev.convene.comm.CommException.Reason;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Checks grids against one global array, in simulated jobs. */
@Timeout(300)
class CartesianGridTest {
  @ParameterizedTest
  @CsvSource({
    "1, 0 0, 1 1",
    "6, 0 0, 3 2",
    "7, 0 0, 7 1",
    "6, 0 3 0, 2 3 1",
    "72, 0 0, 9 8",
    "360, 0 0 0, 9 8 5",
    "4096, 0 0 0, 16 16 16",
    "2095133040, 0 0 0, 1292 1287 1260",
    "2147483647, 0 0, 2147483647 1"
  })
  void freeLengthsAreAsCloseAsTheyCanBe(int size, String fixed, String expected) {
    assertThat(CartesianGrid.dimensions(size, numbers(fixed))).isEqualTo(numbers(expected));
  }

  @ParameterizedTest
  @CsvSource({"7, 0 3 0", "6, 2 2", "6, 3 1", "6, -2 0", "0, 0"})
  void lengthsThatTheRanksDoNotFillAreRefused(int size, String fixed) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> CartesianGrid.dimensions(size, numbers(fixed)))
        .withMessageStartingWith(size + " ranks do not fill a grid");
  }

  @Test
  void ranksLieInRowMajorOrderAndWrapOnlyWherePeriodic() {
    runJobs(
        2,
        6,
        me -> {
          CartesianGrid grid = me.world.cartesian(new int[] {2, 0}, new boolean[] {false, true});
          int row = me.rank / 3;
          int column = me.rank % 3;
          assertThat(grid.dimensions()).containsExactly(2, 3);
          assertThat(grid.coordinates()).containsExactly(row, column);
          assertThat(grid.rankAt(1, -1)).isEqualTo(5);
          assertThat(grid.rankAt(2, 0)).isEqualTo(NO_RANK);
          assertThat(grid.shift(0, 1))
              .isEqualTo(row == 0 ? new Shift(NO_RANK, column + 3) : new Shift(column, NO_RANK));
          assertThat(grid.shift(1, -4))
              .isEqualTo(new Shift(3 * row + (column + 1) % 3, 3 * row + (column + 2) % 3));

          CartesianGrid ownRow = grid.sub(new boolean[] {false, true});
          assertThat(ownRow.periodic()).containsExactly(true);
          assertThat(ownRow.coordinates()).containsExactly(column);
          assertThat(ownRow.communicator().allReduce(me.rank, Op.SUM)).isEqualTo(9 * row + 3);
          assertThat(grid.sub(new boolean[2]).communicator().size()).isOne();
        });
  }

  /** Along a periodic dimension of 2, both neighbours are one rank; along one of 1, this rank. */
  @ParameterizedTest
  @CsvSource({"1, 1", "2, 1", "2, 2", "3, 2"})
  void halosGetTheCellsOfTheGlobalArray(int rows, int columns) {
    int n = 5;
    int width = n + 2;
    runJobs(
        6,
        rows * columns,
        me -> {
          boolean[] periodic = {me.shared.nextBoolean(), me.shared.nextBoolean()};
          CartesianGrid grid = me.world.cartesian(new int[] {rows, columns}, periodic);
          int[] cells = new int[width * width];
          int[] expected = new int[cells.length];
          for (int i = 0; i < cells.length; i++) {
            int y = grid.coordinates()[0] * n + i / width - 1;
            int x = grid.coordinates()[1] * n + i % width - 1;
            boolean rowInside = i / width % (n + 1) != 0;
            boolean columnInside = i % width % (n + 1) != 0;
            int wrappedY = Math.floorMod(y, rows * n);
            int wrappedX = Math.floorMod(x, columns * n);
            boolean exists = (periodic[0] || y == wrappedY) && (periodic[1] || x == wrappedX);
            expected[i] = exists && (rowInside || columnInside) ? 1 + 100 * wrappedY + wrappedX : 0;
            cells[i] = rowInside && columnInside ? expected[i] : 0;
          }
          Object[] edges = {
            Slice.of(cells, width + 1, n),
            Slice.of(cells, n * width + 1, n),
            Slice.strided(cells, width + 1, n, 1, width),
            Slice.strided(cells, width + n, n, 1, width)
          };
          Object[] halos = {
            Slice.of(cells, 1, n),
            Slice.of(cells, (n + 1) * width + 1, n),
            Slice.strided(cells, width, n, 1, width),
            Slice.strided(cells, width + n + 1, n, 1, width)
          };
          if (me.shared.nextBoolean()) {
            grid.neighborExchange(edges, halos);
          } else {
            grid.neighborExchangeAsync(edges, halos).await();
          }
          assertThat(cells).isEqualTo(expected);
        });
  }

  @Test
  void ranksThatAskForDifferentGridsFail() {
    runJobs(
        5,
        2,
        me -> {
          Communicator comm = me.world.duplicate();
          int[] lengths = {1 + me.rank, 0};
          assertFails(
              Reason.MISMATCH,
              "cartesian with arguments",
              () -> comm.cartesian(lengths, new boolean[2]));
          me.world.barrier();
        });
  }

  private static int[] numbers(String words) {
    return Arrays.stream(words.split(" ", -1)).mapToInt(Integer::parseInt).toArray();
  }
}
