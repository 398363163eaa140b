package dev.convene.runtime.core.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.fuzz.TextTarget;
import java.util.List;

/** The end of a failed rank's stderr. What is shown of it has a bound. */
public final class StderrEnds implements TextTarget {
  @Override
  public List<String> samples() {
    return List.of(
        """
        Traceback (most recent call last):
          File "a.py", line 1, in <module>
        KeyError: 1
        During handling of the above exception, another exception occurred:
        Traceback (most recent call last):
        [rank0]: ValueError
        """,
        """
        a.c:1:2: runtime error: overflow
        ==12==ERROR: AddressSanitizer: SEGV
            #0 0x1 in main
        [a:1:2] Caught signal 11
        [a:12] *** Process received signal ***
        """);
  }

  @Override
  public boolean read(String text) {
    List<String> shown = Tracebacks.last(text.lines().toList());
    assertThat(shown).hasSizeLessThan(42).allMatch(line -> line.codePoints().count() < 404);
    return !shown.isEmpty();
  }
}
