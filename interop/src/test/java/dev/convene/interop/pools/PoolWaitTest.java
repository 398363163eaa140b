package dev.convene.interop.pools;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import org.junit.jupiter.api.Test;

@Sandboxed
class PoolWaitTest {
  @Test
  void aDetachedJobsStatusIsGivenAtItsEndAndLater(Sandbox sandbox) {
    Pools.start(sandbox, 2);
    Pools.job(sandbox, "--detach -n 1 --name first")
        .script("await go; echo done; exit 3")
        .run()
        .expect(0);
    Pools.job(sandbox, "--detach -n 2 true").run().expect(0);
    Running waiting = sandbox.convene("pool wait p.2 p.1").start();

    List<String> listed = sandbox.convene("ps").run().expect(0).lines();
    assertThat(listed.getFirst()).matches("JOB +STATE +RANKS +HOSTS +TIME +NAME +COMMAND");
    assertThat(listed)
        .anyMatch(row -> row.matches("p\\.1 +running +1 +1 +\\S+ +first +.*"))
        .anyMatch(row -> row.matches("p\\.2 +waiting +0 +0 +\\S+ +- +true"));
    assertThat(sandbox.convene("ps --json").run().stdout()).contains("\"p.1\",\"name\":\"first\"");
    sandbox.touch("go");

    assertThat(waiting.finish().expect(3).stderr()).matches("convene: p.1: rank 0 on .* code 3\n");
    assertThat(sandbox.file("convene-p.1.out")).hasContent("done");
    assertThat(sandbox.convene("pool wait p.2").run().expect(0).stderr()).isEmpty();
    assertThat(sandbox.convene("pool wait p.1 p.9").run().expect(3).notices().getLast())
        .isEqualTo("convene: p.9: the pool has no detached job of that number");
    sandbox.convene("pool wait p.9").run().expect(125);
    assertThat(sandbox.convene("pool wait p").run().expect(125).stderr()).contains("such as lab.2");
    Pools.stop(sandbox);
  }
}
