package dev.convene.cli.options;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OptionTest {
  @Test
  void noNameHasTwoMeanings() {
    assertThat(Stream.of(Option.values()).flatMap(option -> option.names.stream()))
        .doesNotHaveDuplicates();
  }

  @Test
  void theManualListsEveryOption() throws IOException {
    String page = Files.readString(Path.of("../docs/options.md"));
    String wanted = page.substring(0, page.indexOf("\n## ")) + Help.manual();
    Path fresh =
        Files.writeString(Files.createDirectories(Path.of("target")).resolve("options.md"), wanted);
    assertThat(page).as("docs/options.md, which cli/%s should replace", fresh).isEqualTo(wanted);
  }
}
