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
  void findsTheTimesOfOneTask() throws IOException {
    assertThat(StopBefore.times("71", ARRAY))
        .contains(new StopBefore.Times(Duration.ofSeconds(570), Duration.ofMinutes(10)));
    assertThat(StopBefore.times("7", ARRAY))
        .contains(new StopBefore.Times(Duration.ofHours(23).plusSeconds(1), Duration.ofDays(2)));
    assertThat(StopBefore.times("8", ARRAY)).isEmpty();
    assertThatThrownBy(() -> StopBefore.times("9", ARRAY)).hasMessageContaining("job '9'");
  }
}
