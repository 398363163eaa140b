package dev.convene.runtime.os;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class InvocationTest {
  /** Enough lookups that the kernel's clock ticks between two of them, many times. */
  @Test
  void aProcessAlwaysHasItsOwnCpusAndMounts() {
    assertThat(
            IntStream.range(0, 5000).filter(_ -> !Invocation.hasCpusAndMountsOf(Invocation.pid())))
        .isEmpty();
  }
}
