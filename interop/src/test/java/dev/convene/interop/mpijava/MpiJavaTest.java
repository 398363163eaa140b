package dev.convene.interop.mpijava;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import mpi.MPI;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Programs that are written for Open MPI's Java binding. */
@Sandboxed
class MpiJavaTest {
  private static final Path CLASSES =
      Path.of(AllCases.class.getProtectionDomain().getCodeSource().getLocation().getPath());

  @Test
  void everyCallOnOneHost(Sandbox sandbox) {
    assertThat(ranks(sandbox.convene("-n 5"), AllCases.class).run().expect(0).lines())
        .containsExactlyInAnyOrderElementsOf(lines("rank", 5, Host.NAME));
  }

  @Test
  @Tag("long")
  void everyCallOnTwoHosts(Sandbox sandbox) {
    Command convene = Cluster.shared().convene(sandbox, "-n 5 -H host1:3,host2:2 --map-by node");

    assertThat(ranks(convene, AllCases.class).run().expect(0).lines())
        .containsExactlyInAnyOrderElementsOf(lines("rank", 5, "host1", "host2"));
  }

  @Test
  void aSpawnedJavaHasTheClassPathAndThePackage(Sandbox sandbox) {
    Command convene = ranks(sandbox.convene("-n 2 -H localhost:4"), DynamicCases.class);
    List<String> wanted = new ArrayList<>(lines("parent", 2, Host.NAME));
    wanted.addAll(lines("child", 2, Host.NAME));

    assertThat(convene.with("parent").run().expect(0).lines())
        .containsExactlyInAnyOrderElementsOf(wanted);
  }

  @Test
  void twoJobsOfAPoolMeetAtAPort(Sandbox sandbox) {
    meetAtAPort(sandbox::convene, "localhost:4", Host.NAME, Host.NAME);
  }

  @Test
  @Tag("long")
  void jobsOnTwoHostsMeetAtAPort(Sandbox sandbox) {
    meetAtAPort(
        line -> Cluster.shared().convene(sandbox, line), "host1:2,host2:2", "host1", "host2");
  }

  @Test
  void anErrorEndsTheJobWithItsClassAndItsLine(Sandbox sandbox) {
    Outcome job = ranks(sandbox.convene("-n 2"), DynamicCases.class).with("error").run();

    assertThat(job.expect(MPI.ERR_RANK).stderr())
        .contains(Host.rank(1))
        .containsPattern(
            "MPI_ERR_RANK: there is no rank 7 among 2 \\(in send at DynamicCases.java:\\d+");
  }

  @Test
  void anAbortGivesTheJobItsStatus(Sandbox sandbox) {
    Outcome job = ranks(sandbox.convene("-n 2"), DynamicCases.class).with("abort").run();

    assertThat(job.expect(42).stderr()).contains(Host.rank(1));
  }

  @Test
  void theExampleRunsFromSourceAndAlone(Sandbox sandbox) {
    Path source = Checkout.ROOT.resolve("examples/MpiHello.java");

    assertThat(sandbox.convene("-n 2").with(source).run().expect(0).lines())
        .containsExactlyInAnyOrder(
            "rank 0 of 2 on " + Host.NAME + " heard from 1",
            "rank 1 of 2 on " + Host.NAME + " heard from 0",
            "the ranks add up to 1");
    assertThat(sandbox.command().with(Programs.java("MpiHello")).run().expect(0).lines())
        .containsExactly("rank 0 of 1 on localhost heard from 0", "the ranks add up to 0");
  }

  private static void meetAtAPort(
      Function<String, Command> convene, String hosts, String serverHost, String clientHost) {
    convene.apply("pool start p -H " + hosts).run().expect(0);
    Running server =
        ranks(convene.apply("--pool p -n 2"), DynamicCases.class)
            .with("server")
            .start()
            .awaitLines(1);
    Outcome client = ranks(convene.apply("--pool p -n 2"), DynamicCases.class).with("client").run();

    assertThat(client.expect(0).lines())
        .containsExactlyInAnyOrderElementsOf(lines("client", 2, clientHost));
    assertThat(server.finish().expect(0).lines()).containsAll(lines("server", 2, serverHost));
    convene.apply("pool stop p").run().expect(0);
  }

  private static Command ranks(Command convene, Class<?> program) {
    return convene.with(
        "-x", "JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1", "-cp", CLASSES, program.getName());
  }

  private static List<String> lines(String role, int size, String... hosts) {
    return IntStream.range(0, size)
        .mapToObj(rank -> role + " " + rank + " of " + size + " on " + hosts[rank % hosts.length])
        .toList();
  }
}
