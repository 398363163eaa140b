package dev.convene.cli.format;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.buffer.bytes.RawText;
import dev.convene.fuzz.TextTarget;
import dev.convene.runtime.job.JobException;
import java.util.List;

/** A pool's event log. As text, nothing in it may reach a terminal as an escape sequence. */
public final class EventLogs implements TextTarget {
  @Override
  public List<String> samples() {
    return List.of(
        """
        {"version":1,"time":"2026-01-05T09:30:00.000Z","event":"pool-started","pid":7,"message":"a"}
        {"version":1,"event":"job-failed","more":{"a":[1]},"message":"two\\nlines \\u001b"}
        {"version":1,"ti
        {"version":1,"event":"pool-ended"}
        """);
  }

  @Override
  public boolean read(String text) {
    try {
      assertThat(new PoolLog(false).read("f", RawText.encode(text))).doesNotContain("\u001b");
      return !new PoolLog(true).read("f", RawText.encode(text)).isEmpty();
    } catch (JobException refusal) {
      return false;
    }
  }
}
