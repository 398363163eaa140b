package dev.convene.comm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;

/** Operations that are applied in one process. */
class OpTest {
  @Test
  void theResultReplacesTheRightOperand() {
    long[] left = {1, 2};
    long[] right = {3, 4};

    Op.ofLongs((a, b) -> 10 * a + b).combine(left, right);

    assertThat(left).containsExactly(1, 2);
    assertThat(right).containsExactly(13, 24);
  }

  @Test
  void operandsThatDoNotFitAreRefused() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Op.SUM.combine(new int[1], new int[2]))
        .withMessageContaining("one type and length");
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Op.BIT_OR.combine(new double[1], new double[1]))
        .withMessageContaining("cannot combine doubles");
  }
}
