package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.options.Staging;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StagingOptionsTest {
  private final Shell shell = new Shell();

  private Staging staging(String line) throws JobException {
    return Staging.of(shell.parse(line).spec()).orElseThrow();
  }

  @Test
  void onlyOpenMpisOptionIsSplitAtCommas() throws JobException {
    Staging staging = staging("--stage a,b --preload-files /c,d p : --stage /e q");

    String here = staging.directory();
    assertThat(staging.paths()).containsExactly(here + "/a,b", "/c", here + "/d", "/e");
    assertThat(staging.programs()).isFalse();
    assertThat(staging.startsInFolder()).isFalse();
  }

  @Test
  void openMpisOtherNamesAreAliases() throws JobException {
    assertThat(staging("--preload-binary --set-cwd-to-session-dir p"))
        .isEqualTo(staging("--stage-program --stage-wdir p"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      --stage --stage-program p              | needs a name
      --preload-files a,,b p                 | a comma between each two
      --stage a --stage-dir scratch p        | an absolute path
      --stage-wdir --wdir /x p               | give only one
      -H a,b --starter lsf --stage-convene p | add --starter ssh
      """)
  void refuses(String line, String words) {
    shell.assertRefuses(line, words);
  }
}
