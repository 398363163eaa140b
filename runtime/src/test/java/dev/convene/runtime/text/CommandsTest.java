package dev.convene.runtime.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class CommandsTest {
  @Test
  void onlyWordsThatAShellWouldChangeAreQuoted() {
    assertThat(Commands.format(List.of("-H", "a:2,b", "./x", "", "a b", "it's", "$HOME", "A=1")))
        .isEqualTo("-H a:2,b ./x '' 'a b' 'it'\\''s' '$HOME' 'A=1'");
  }
}
