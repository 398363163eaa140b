package dev.convene.runtime.client.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.StreamName;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Lines, messages and the status line of one destination, which is memory here. */
@Timeout(60)
class OutputFileTest {
  private final StringBuilder text = new StringBuilder();
  private final OutputFile file =
      new OutputFile(new OutputWriter(), bytes -> text.append(UTF_8.decode(bytes)), true);
  private final OutputWriter.Completion ignore = new OutputWriter.Completion(_ -> {}, () -> {});

  @Test
  void aTagStartsEachLineOnce() {
    print(1, 0, "[0] ", "a\nb");
    print(1, 0, "[0] ", "c\n\n");
    assertThat(written()).isEqualTo("[0] a\n[0] bc\n[0] \n");
  }

  @Test
  void anUnfinishedLineIsEndedByAnotherRankOrJobOrMessage() {
    print(1, 0, "", "a");
    print(1, 1, "", "b");
    print(2, 1, "", "c");
    file.say(List.of(), ignore);
    print(2, 1, "", "d");
    file.say(List.of("one", "two"), ignore);
    assertThat(written()).isEqualTo("a\nb\ncd\nconvene: one\nconvene: two\n");
  }

  @Test
  void theStatusLineStaysBelowWholeLinesOnly() {
    file.status("S", ignore);
    print(1, 0, "", "prompt");
    print(1, 0, "", "\n");
    file.status("", ignore);
    assertThat(written()).isEqualTo("S\r\033[Kprompt\nS\r\033[K");
  }

  private void print(int source, int rank, String tag, String bytes) {
    file.print(
        new LineTag(source, 0, tag, Optional.empty()),
        new Output(rank, StreamName.STDOUT, bytes.getBytes(UTF_8)),
        ignore);
  }

  private String written() {
    CompletableFuture<String> done = new CompletableFuture<>();
    file.write(
        out -> {}, new OutputWriter.Completion(_ -> {}, () -> done.complete(text.toString())));
    return done.join();
  }
}
