package dev.convene.cli.options;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class IgnoredOptionsTest {
  private final List<String> names =
      IgnoredOptions.TABLE.stream()
          .flatMap(row -> Stream.of(row.split(": ", 2)[0].replaceAll("[!=]", "").split(" ", -1)))
          .toList();

  @Test
  void noneIsAnOptionOfConvene() {
    assertThat(names).doesNotHaveDuplicates().noneMatch(name -> Option.named(name).isPresent());
  }

  @Test
  void theManualListsEach() throws IOException {
    String page = Files.readString(Path.of("../docs/migrating.md"));
    assertThat(names).filteredOn(name -> !page.contains("-" + name + "`")).isEmpty();
  }
}
