package dev.convene.cli.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class StopBeforeTest {
  private static final String ARRAY =
      """
      JobId=71 ArrayJobId=7 ArrayTaskId=1 JobName=RunTime=00:00:00 TimeLimit=00:00:01 x
         RunTime=00:09:30 TimeLimit=00:10:00 TimeMin=N/A

      JobId=7 ArrayJobId=7 ArrayTaskId=3 JobName=sweep
         Requeue=1 Restarts=0
         RunTime=23:00:01 TimeLimit=2-00:00:00 TimeMin=N/A

      JobId=8 ArrayJobId=7 ArrayTaskId=2 JobName=sweep
         RunTime=00:00:05 TimeLimit=UNLIMITED TimeMin=N/A
      """;

  @Test
  void findsTheTimeLeftOfOneTask() throws IOException {
    assertThat(StopBefore.timeLeft("71", ARRAY)).contains(Duration.ofSeconds(30));
    assertThat(StopBefore.timeLeft("7", ARRAY)).contains(Duration.ofHours(25).minusSeconds(1));
    assertThat(StopBefore.timeLeft("8", ARRAY)).isEmpty();
    assertThatThrownBy(() -> StopBefore.timeLeft("9", ARRAY)).hasMessageContaining("job '9'");
  }
}
