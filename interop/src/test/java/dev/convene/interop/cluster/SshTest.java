package dev.convene.interop.cluster;

import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import org.junit.jupiter.api.Test;

/** Jobs on hosts that are reached by ssh. */
@Sandboxed
class SshTest {
  private final Cluster cluster = Cluster.shared();

  @Test
  void ranksOnThreeHostsFormOneWorld(Sandbox sandbox) {
    Outcome job =
        cluster
            .convene(sandbox, "-H host1:1,host2:2,host3:1")
            .with(Mpi.OPEN_MPI_4.compile("hello"))
            .run()
            .expect(0);

    Cluster.assertHellos(job, "host1", "host2", "host2", "host3");
    cluster.awaitNothingLeft(sandbox);
  }

  @Test
  void terminationEndsEveryHost(Sandbox sandbox) {
    Running running =
        cluster.convene(sandbox, "-H host2,host3").script("echo up; await never").start();

    running.awaitLines(2).signal("TERM").finish().expect(143);
    cluster.awaitNothingLeft(sandbox);
  }
}
