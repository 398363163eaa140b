package dev.convene.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.fuzz.TextTarget;
import java.util.List;
import java.util.Optional;

/** A line of a rank of {@code convene doctor}. What is read can be passed on as one line. */
public final class FindingLines implements TextTarget {
  @Override
  public List<String> samples() {
    return List.of("WARNING\tSHARED_MEMORY\tit is small\tmount more", "OK\tMPI\tgröße\t");
  }

  @Override
  public boolean read(String text) {
    Optional<Finding> found = Finding.ofLine(text);
    found
        .map(Finding::toLine)
        .ifPresent(
            line -> assertThat(Finding.ofLine(line.substring(0, line.indexOf('\n')))).isPresent());
    return found.isPresent();
  }
}
