package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.options.JvmSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JvmFlagsTest {
  private final Shell shell = new Shell();

  private JobSpec spec(String line) throws JobException {
    return shell.parse(line).spec();
  }

  @Test
  void optionsAddUpInOrder() throws JobException {
    JobSpec spec =
        spec(
            "--java /jdk --jvm-option -ea --debug-rank 0 a.jar : --jvm-option=-Da=b --debug-rank 3:5005 b.jar");

    assertThat(JvmSettings.of(spec))
        .isEqualTo(
            new JvmSettings(Optional.of("/jdk"), List.of("-ea", "-Da=b"), Map.of(0, 0, 3, 5005)));
  }

  @Test
  void aDebuggedJobReportsStallsOnlyIfAsked() throws JobException {
    assertThat(spec("--debug-rank 0 a.jar").patience().stallAfter())
        .isGreaterThan(Duration.ofDays(1));
    assertThat(spec("--debug-rank 0 --stall-after 5 a.jar").patience().stallAfter()).hasSeconds(5);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      --jvm-option Xmx2g a.jar   | one option of java
      --debug-rank one a.jar     | a rank, or a rank and a port
      --debug-rank 0: a.jar      | a rank, or a rank and a port
      --debug-rank 0:65536 a.jar | a rank, or a rank and a port
      --java --tag-output a.jar  | needs a name
      """)
  void refuses(String line, String words) {
    shell.assertRefuses(line, words);
  }
}
