package dev.convene.interop.crash;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cgroup;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The kernel's out-of-memory killer, in a real cgroup of version 1. */
@Sandboxed
@Tag("long")
class OutOfMemoryTest {
  @Test
  void killIsAFactOnlyForTheJobThatSufferedIt(Sandbox sandbox) {
    try (Cgroup group = Cgroup.memory(300 << 20)) {
      Command convene = sandbox.shell(group.enter() + "exec convene -n 1 \"$@\"");

      Outcome starved = convene.with("tail", "/dev/zero").run().expect(137);
      Outcome wrapped = convene.with("sh", "-c", "tail /dev/zero; exit $?").run().expect(137);
      Outcome killed = convene.with("sh", "-c", "kill -KILL $$").run().expect(137);

      assertThat(group.oomKills()).isEqualTo(2);
      assertThat(List.of(starved.stderr(), wrapped.stderr()))
          .allSatisfy(
              text ->
                  assertThat(text)
                      .contains("it ran out of memory", "1 process", "whose limit is 300 MiB")
                      .doesNotContain("dmesg"));
      assertThat(killed.stderr()).contains("if nobody sent that").doesNotContain("ran out");
    }
  }
}
