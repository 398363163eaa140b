package dev.convene.runtime.core.stage;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class StageFolderTest {
  /** A spawned job's paths into a copy are rewritten, and what is written there is removed. */
  @Test
  void aUsersFolderIsNotTakenForACopy() {
    assertThat(StageFolder.isInACopy("/scratch/convene-stage/results")).isFalse();
  }
}
