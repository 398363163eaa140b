package dev.convene.interop;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Libpmix;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The server serves only this job's ranks, and bad input closes only its own connection. */
@Sandboxed
class GuardsTest {
  @Test
  void listensOnLoopbackOnly(Sandbox sandbox) {
    Path ss = Peers.debian("/bin/ss");
    Running job = heldJob(sandbox);

    Outcome sockets =
        sandbox
            .command(ss, "--listening", "--tcp", "--udp", "--numeric", "--processes")
            .run()
            .expect(0);

    assertThat(sockets.lines())
        .filteredOn(line -> line.contains("pid=" + job.pid() + ","))
        .isNotEmpty()
        .allMatch(line -> line.contains(" 127.0.0.1:"));
  }

  static Stream<Arguments> badInput() {
    return Stream.of(
        arguments("neither PMIx nor PMI", "GET / HTTP/1.0\r\n\r\n"),
        arguments("before it said who it is", "cmd=barrier_in\n"),
        arguments("names no rank", "cmd=initack pmiid=0\n"),
        arguments("longer than", "cmd=" + "x".repeat(1 << 20)),
        arguments("longer than", "cmd=init pmi_version=2 pmi_subversion=0\n999999"),
        arguments(
            "does not start with its length", "cmd=init pmi_version=2 pmi_subversion=0\n-1    "),
        arguments("over the limit", "\377".repeat(8) + "\177".repeat(8)));
  }

  @ParameterizedTest(name = "[{index}] {0}")
  @MethodSource
  void badInput(String complaint, String bytes, Sandbox sandbox) throws IOException {
    Running job = heldJob(sandbox);

    try (Socket socket = connect(job)) {
      socket.getOutputStream().write(bytes.getBytes(ISO_8859_1));
      socket.getInputStream().readAllBytes();
    } catch (SocketException expected) {
      // The server may close the connection before it has read everything.
    }

    assertThat(release(job, sandbox).notices())
        .singleElement()
        .asString()
        .contains("closed a connection", complaint);
  }

  @ParameterizedTest
  @ValueSource(strings = {"PMIX_RANK=7", "PMIX_NAMESPACE=another-job"})
  void processThatWasNotLaunchedCannotJoin(String claim, Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 1 env")
            .with(claim, Libpmix.V5.compile("pmix_client"), "facts")
            .run()
            .expect(1);

    assertThat(job.stderr()).contains("names no rank that runs here", "PMIx_Init");
  }

  /** Many clients run at once, so that some are slow to send their first request. */
  @ParameterizedTest
  @EnumSource
  void refusedClientsNeverHang(Libpmix library, Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 8")
            .script("for _ in {1..10}; do PMIX_NAMESPACE=another-job \"$1\" facts; echo $?; done")
            .with(library.compile("pmix_client"))
            .run()
            .expect(0);

    assertThat(job.lines()).hasSize(80).containsOnly("1");
    assertThat(job.stderr().lines().filter(line -> line.contains("PMIx_Init"))).hasSize(80);
  }

  @Test
  void idleConnectionsKeepNoRankOut(Sandbox sandbox) throws IOException {
    Running job = heldJob(sandbox);
    List<Socket> idle = new ArrayList<>();
    try {
      while (idle.size() < 200) {
        idle.add(connect(job));
      }

      assertThat(release(job, sandbox).notices()).isNotEmpty().hasSizeLessThan(20);
    } finally {
      for (Socket socket : idle) {
        socket.close();
      }
    }
  }

  @Test
  void anotherUserIsTurnedAway(Sandbox sandbox) {
    Command nobody = Host.asNobody(sandbox);
    Running job = heldJob(sandbox);

    Outcome visit = nobody.script("cat </dev/tcp/127.0.0.1/$1").with(port(job)).run().expect(0);

    assertThat(visit.stdout()).isEmpty();
    assertThat(release(job, sandbox).notices())
        .singleElement()
        .asString()
        .contains("refused", "user 65534");
  }

  /** Two ranks of an MPI program, which have yet to call MPI_Init. */
  private static Running heldJob(Sandbox sandbox) {
    return sandbox
        .convene("-n 2")
        .script("((PMIX_RANK)) || echo \"port ${PMI_PORT#*:}\" >&2; await go; exec \"$1\"")
        .with(Mpi.OPEN_MPI_5.compile("hello"))
        .start()
        .awaitStderr("\n");
  }

  private static int port(Running job) {
    return Integer.parseInt(job.stderr().split("\\s", -1)[1]);
  }

  private static Socket connect(Running job) throws IOException {
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), port(job));
    socket.setSoTimeout((int) Await.LIMIT.toMillis());
    return socket;
  }

  /** Lets the job run, and asserts that it still succeeds. */
  private static Outcome release(Running running, Sandbox sandbox) {
    sandbox.touch("go");
    Outcome job = running.finish().expect(0);
    Host.assertHellos(job, 2);
    return job;
  }
}
