package dev.convene.interop.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Links find a working route between hosts, and accept no other peer. */
@Sandboxed
class LinksTest {
  /**
   * Each host gets a private bridge with the same address as the others', and a second network. The
   * first network then carries only ssh.
   */
  static void rewire(ClusterFixture fixture) {
    for (String host : List.of("host1", "host2", "host3")) {
      fixture.run(
          host,
          """
          ip link add docker0 up type bridge
          ip link add port up master docker0 type veth peer name container
          ip link set container up
          ip address add 172.17.0.1/16 dev docker0
          ip link add fast0 up link eth0 type macvlan
          ip address add 10.92.0.${HOSTNAME#host}/24 dev fast0
          """);
      fixture.drop(host, "iifname != lo ip daddr 10.91.0.0/24 tcp sport > 22 tcp dport > 22");
    }
  }

  @Test
  void theRouteThatWorksIsFound(Sandbox sandbox) {
    try (Cluster own = Cluster.separate(3)) {
      ClusterFixture fixture = new ClusterFixture(own, sandbox);
      rewire(fixture);

      // All Nodes use one port, so at the bridge's address host2 reaches its own listener.
      Outcome job =
          fixture.convene("-H host2:1,host3:1 --fan-out 1 --ports 5000 hostname").run().expect(0);

      assertThat(job.lines()).containsExactlyInAnyOrder("host2", "host3");
    }
  }

  @ParameterizedTest
  @CsvSource({"OPEN_MPI_4, fast0", "OPEN_MPI_5, 10.92.0.0/24", "MPICH_5, 'ib7,fast0'"})
  void ifaceAlsoSelectsTheMpisInterface(Mpi mpi, String iface, Sandbox sandbox) {
    try (Cluster own = Cluster.separate(3)) {
      ClusterFixture fixture = new ClusterFixture(own, sandbox);
      rewire(fixture);

      Outcome job =
          fixture
              .convene("-H host1,host2,host3 -N 1 --iface " + iface)
              .with(mpi.compile("hello"))
              .run()
              .expect(0);

      Cluster.assertHellos(job, "host1", "host2", "host3");
    }
  }

  @Test
  void firewallIsNamedAndPortsGetThroughIt(Sandbox sandbox) {
    try (Cluster own = Cluster.separate(2)) {
      ClusterFixture fixture = new ClusterFixture(own, sandbox);
      fixture.drop("host2", "iifname eth0 tcp dport != { 22, 5000-5001 }");

      Outcome shut = fixture.convene("-H host2:1 --start-timeout 8s hostname").run().expect(125);
      fixture.awaitNothingLeft();
      Outcome open = fixture.convene("-H host2:1 --ports 5000-5001 hostname").run().expect(0);

      assertThat(shut.notices().getFirst())
          .contains("started on host host2, but no link", "10.91.0.2 (no answer)", "--ports");
      assertThat(open.lines()).containsExactly("host2");
    }
  }

  @Test
  void excludedInterfacesAreNotTried(Sandbox sandbox) {
    try (Cluster own = Cluster.separate(3)) {
      ClusterFixture fixture = new ClusterFixture(own, sandbox);
      rewire(fixture);
      String line = "-H host2:1 --mca oob_tcp_if_exclude ";

      Outcome open = fixture.convene(line + "lo,docker0 hostname").run().expect(0);
      Outcome shut =
          fixture.convene(line + "fast0,172.17.0.0/16 --start-timeout 8s hostname").run();

      assertThat(open.lines()).containsExactly("host2");
      assertThat(shut.expect(125).stderr())
          .contains("10.91.0.2")
          .doesNotContain("10.92.", "172.17.");
    }
  }

  @Test
  void sshGetsTheHostfilesPort(Sandbox sandbox) {
    try (Cluster own = Cluster.separate(3)) {
      ClusterFixture fixture = new ClusterFixture(own, sandbox);
      // Port 222 of host2 leads to its sshd, and its port 22 is closed.
      fixture.run(
          "host2",
          """
          nft add table ip moved
          nft add chain ip moved first '{ type nat hook prerouting priority -100; }'
          nft add rule ip moved first tcp dport 22 redirect to 23
          nft add rule ip moved first tcp dport 222 redirect to 22
          """);
      sandbox.write("hosts", "host2 port=222 slots=2\nhost3 slots=1\n");

      Outcome job = fixture.convene("--hostfile hosts -r ssh hostname").run().expect(0);

      assertThat(job.lines()).containsExactlyInAnyOrder("host2", "host2", "host3");
    }
  }

  @Test
  void interfaceThatAnotherHostLacksIsNamed(Sandbox sandbox) {
    Outcome job = ClusterFixture.shared(sandbox).convene("-H host2 --iface 10.91.0.1 true").run();

    assertThat(job.expect(125).stderr())
        .contains("cannot start host host2", "fits no interface", "eth0 (10.91.0.2)");
  }

  @Test
  void unauthenticatedConnectionsChangeNothing(Sandbox sandbox) {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    fixture.script(
        "login",
        "ssh \"$@\" | { read -r line; echo $line >c; mv c contact; await go; cat contact -; }");
    Running running = fixture.convene("-H host2:1 --ssh-agent ./login hostname").start();

    fixture.run(
        "host3",
        """
        await contact; read -r _ _ _ _ port _ <contact; door=/dev/tcp/host2/$port
        printf 'GET / HTTP/1.0\\r\\n\\r\\n' >$door
        head -c 1000000 /dev/urandom >$door 2>/dev/null || :
        for _ in {1..100}; do exec {idle}<>$door; head -c 24 <&$idle >/dev/null; done
        touch go; cat <&$idle
        """);

    Outcome job = running.finish().expect(0);
    assertThat(job.stdout() + job.stderr()).isEqualTo("host2\n");
  }

  @ParameterizedTest
  @EnumSource(names = {"SSH", "SALLOC"})
  void secretIsInNoCommandLineOrEnvironmentAndNoPortStaysOpen(LaunchMode mode, Sandbox sandbox)
      throws IOException {
    ClusterFixture fixture = ClusterFixture.shared(sandbox);
    Path spy =
        fixture.script(
            "spy",
            """
            read -r line; echo "$line" >%s.$HOSTNAME
            exec %s "$@" < <(echo "$line"; cat)
            """
                .formatted(sandbox.file("invitation"), Checkout.INSTALLED.resolve("bin/convene")));
    Running running =
        mode.convene(sandbox).with("--remote-convene", spy).script(ClusterFixture.WAITS).start();
    running.awaitLines(4);

    String invitation = Files.readString(sandbox.file("invitation.host2")).strip();
    byte[] secret = Arrays.copyOfRange(Base64.getDecoder().decode(invitation), 1, 33);
    assertThat(sandbox.processes())
        .hasSizeGreaterThan(7)
        .allSatisfy(
            process ->
                assertThat(ProcFs.read(process, "cmdline") + ProcFs.read(process, "environ"))
                    .doesNotContain(invitation.substring(0, 40))
                    .doesNotContain(Base64.getEncoder().encodeToString(secret))
                    .doesNotContainIgnoringCase(HexFormat.of().formatHex(secret)));
    String node =
        ProcFs.field(fixture.conveneOn("host2"), "status", "NSpid").replaceAll(".*\\s", "");
    assertThat(fixture.run("host2", "ss -Hltnp | grep pid=" + node + ",").lines())
        .singleElement()
        .asString()
        .contains("127.0.0.1:");

    sandbox.touch("go");
    running.finish().expect(0);
  }
}
