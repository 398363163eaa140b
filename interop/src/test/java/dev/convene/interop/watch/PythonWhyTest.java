package dev.convene.interop.watch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code convene why} on Python ranks, with the real py-spy. */
@Sandboxed
class PythonWhyTest {
  private static final String HERE = " (on " + Host.NAME + ")";

  /** Only the ranks have py-spy on PATH, as when it is in a virtual environment. */
  static Command withPySpy(Command launch) {
    Peers.debian("/usr/bin/eu-stack");
    return launch.with("--prepend-env", "PATH", Peers.conda("py-spy/bin/py-spy").getParent());
  }

  @Test
  void twoRanksInRecvAreToldApartByTheirLines(Sandbox sandbox) {
    sandbox.write(
        "dead lock.py",
        """
        from mpi4py import MPI
        def lead(world): world.recv(source=1)
        def follow(world): world.recv(source=0)
        world = MPI.COMM_WORLD
        print(world.size, flush=True)
        (follow if world.rank else lead)(world)
        """);
    Running job =
        withPySpy(sandbox.convene("-n 2"))
            .with(Mpi.MPICH_5.tool("python"), "dead lock.py")
            .start()
            .awaitLines(2);
    String outer = " < <module> at dead lock.py:6" + HERE;
    WhyTest.awaitAnswer(
        sandbox.convene("why " + job.pid()),
        List.of(
                "rank 0 is in MPI_Mprobe, from lead at dead lock.py:2" + outer,
                "rank 1 is in MPI_Mprobe, from follow at dead lock.py:3" + outer)
            ::equals);
    assertThat(sandbox.convene("why --full " + job.pid()).run().expect(0).stdout())
        .contains(
            "\nranks 0-1:\n",
            "\n  <module> at dead lock.py:6\n  rank 0:\n    lead at dead lock.py:2\n",
            "\n  rank 1:\n    follow at dead lock.py:3\n",
            "    PMPI_Mprobe in libmpi.so")
        .doesNotContain("PyEval");
    assertThat(job.signal("TERM").finish().expect(143).lines()).containsExactly("2", "2");
  }

  /** A stop would make rank 1's epoll_wait fail, so it has no native stack. */
  @Test
  void ranksWithNoMpiUnderAWrapperThatStartsAMonitorFirst(Sandbox sandbox) {
    sandbox.write(
        "train.py",
        """
        import os, queue, select
        def load(): queue.Queue().get()
        def serve(): select.epoll().poll()
        print(os.environ["WORLD_SIZE"], flush=True)
        (serve if os.environ["RANK"] == "1" else load)()
        """);
    Running job =
        withPySpy(sandbox.convene("-n 3 --torch-env"))
            .script("sleep 600 & \"$1\" train.py; echo ended")
            .with(Mpi.OPEN_MPI_5.tool("python"))
            .start()
            .awaitLines(3);
    WhyTest.awaitAnswer(
        sandbox.convene("why " + job.pid()),
        List.of(
                "rank 1 is in serve at train.py:3, from <module> at train.py:5" + HERE,
                "ranks 0,2 are in get, from load at train.py:2 < <module> at train.py:5" + HERE)
            ::equals);
    assertThat(job.signal("TERM").finish().expect(143).lines()).startsWith("3", "3", "3");
  }

  @Test
  @Tag("long")
  void aTimeoutNamesTheLinesOfPyTorchRanksOnTwoHosts(Sandbox sandbox) {
    sandbox.write(
        "ddp.py",
        """
        import time, torch, torch.distributed as dist
        def step(model):
            if dist.get_rank() == 1: time.sleep(600)
            model(torch.ones(4)).sum().backward()
        dist.init_process_group("gloo")
        print(dist.get_world_size(), flush=True)
        step(torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(4, 1)))
        """);
    Outcome job =
        withPySpy(Cluster.shared().convene(sandbox, "-H host1:1,host2:2 --torch-env --timeout 60"))
            .with(Peers.conda("pytorch/bin/python"), "ddp.py")
            .limit(Duration.ofMinutes(3))
            .run()
            .expect(124);
    assertThat(job.lines()).containsExactly("3", "3", "3");
    assertThat(job.stderr())
        .contains(
            "rank 1 is in clock_nanosleep, from step at ddp.py:3 < <module> at ddp.py:7 (on host2)",
            "ranks 0,2 are in backward, from step at ddp.py:4 < <module> at ddp.py:7 (on host1, host2)");
  }
}
