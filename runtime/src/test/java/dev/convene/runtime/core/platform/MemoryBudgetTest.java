package dev.convene.runtime.core.platform;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class MemoryBudgetTest {
  private static final int MIB = 1 << 20;

  private final MemoryBudget budget = new MemoryBudget(64 * MIB);

  @Test
  void oneAccountGetsThreeQuartersAndTheNextThreeQuartersOfTheRest() {
    MemoryBudget.Account first = budget.account();
    MemoryBudget.Account second = budget.account();

    assertThat(first.tryTake(48 * MIB + 1)).isFalse();
    assertThat(first.tryTake(48 * MIB)).isTrue();
    assertThat(second.tryTake(12 * MIB + 1)).isFalse();
    assertThat(second.tryTake(12 * MIB)).isTrue();
    assertThat(budget.used()).isEqualTo(60 * MIB);
  }

  @Test
  void outputLeavesHalfToTheRest() {
    for (int job = 0; job < 100; job++) {
      MemoryBudget.Account output = budget.outputAccount();
      while (output.tryTake(MIB)) {}
    }

    assertThat(budget.used()).isBetween(30L * MIB, 32L * MIB);
    assertThat(budget.account().tryTake(24 * MIB)).isTrue();
  }

  @Test
  void theFloorIsGrantedWhenNothingIsFree() {
    budget.account().take(64 * MIB);
    MemoryBudget.Account modest = budget.account();

    assertThat(modest.tryTake(MemoryBudget.FLOOR)).isTrue();
    assertThat(modest.tryTake(1)).isFalse();
  }

  @Test
  void closingAViewGivesBackWhatItsAccountsHoldAndNothingElse() {
    MemoryBudget view = budget.view();
    MemoryBudget.Account ofView = view.account();
    ofView.take(3 * MIB);
    budget.account().take(MIB);

    view.close();
    ofView.give(MIB);

    assertThat(budget.used()).isEqualTo(MIB);
  }
}
