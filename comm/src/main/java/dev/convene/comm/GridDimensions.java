package dev.convene.comm;

import java.util.Arrays;
import java.util.Comparator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Factors a number of ranks into the lengths of a grid, as {@code MPI_Dims_create} does. */
final class GridDimensions {
  private GridDimensions() {}

  static int[] choose(int size, int[] fixed) {
    int rest = size;
    int free = 0;
    boolean fits = size > 0;
    for (int length : fixed) {
      if (length == 0) {
        free++;
      } else {
        fits &= length > 0 && rest % length == 0;
        rest /= length;
      }
    }
    if (!fits || (free == 0 && rest != 1)) {
      throw new IllegalArgumentException(
          size + " ranks do not fill a grid with the lengths " + Arrays.toString(fixed));
    }
    int[] factors = free == 0 ? new int[0] : closestFactors(rest, free);
    int[] lengths = fixed.clone();
    for (int dimension = 0, next = 0; dimension < lengths.length; dimension++) {
      lengths[dimension] = fixed[dimension] == 0 ? factors[next++] : fixed[dimension];
    }
    return lengths;
  }

  /** The factors whose largest and smallest differ least. Of two such lists, the lower one. */
  private static int[] closestFactors(int product, int count) {
    int[] divisors =
        IntStream.rangeClosed(1, (int) Math.sqrt(product))
            .filter(divisor -> product % divisor == 0)
            .flatMap(divisor -> IntStream.of(divisor, product / divisor))
            .toArray();
    return factorings(product, count, product, divisors)
        .min(
            Comparator.<int[]>comparingInt(factors -> factors[0] - factors[count - 1])
                .thenComparing(Arrays::compare))
        .orElseThrow();
  }

  /** Each descending list of {@code count} factors, none of which is above {@code largest}. */
  private static Stream<int[]> factorings(int product, int count, int largest, int[] divisors) {
    if (product == 1) {
      return Stream.of(IntStream.generate(() -> 1).limit(count).toArray());
    }
    return Arrays.stream(divisors)
        .filter(first -> first <= largest && product % first == 0)
        .filter(first -> Math.pow(first, count) >= product)
        .boxed()
        .flatMap(
            first ->
                factorings(product / first, count - 1, first, divisors)
                    .map(
                        rest ->
                            IntStream.concat(IntStream.of(first), Arrays.stream(rest)).toArray()));
  }
}
