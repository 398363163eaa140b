package dev.convene.interop.dynamic;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What MPICH 5 and other clients need of PMI beyond one plain connection. */
@Sandboxed
class PmiClientsTest {
  /** That is more sessions than a rank may have connections. */
  @Test
  void twentySessionsInTurn(Sandbox sandbox) {
    Path program = Mpi.MPICH_5.compile("mpi_session_rounds");
    Outcome job = sandbox.convene("-n 2").with(program, 20).run().expect(0);

    Host.assertHellos(job, 2);
    assertThat(job.notices()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"mpich, unset", "intel, unset", "mpich -usize 7, 7"})
  void aChildHasItsParentsUniverse(String dialect, String size, Sandbox sandbox) {
    Command convene =
        sandbox.convene("--dialect " + dialect + " -n 1").env("UCX_LOG_LEVEL", "error");

    assertThat(convene.with(Mpi.MPICH_5.compile("mpi_universe")).run().expect(0).lines())
        .containsExactlyInAnyOrder("parent " + size, "child " + size);
  }

  @Test
  void aClientThatKnowsOnlyPmiFd(Sandbox sandbox) {
    String client =
        """
        ask() { echo "cmd=$1" >&"$PMI_FD"; read -r answer <&"$PMI_FD"; }
        ask 'init pmi_version=1 pmi_subversion=1'; version=$answer
        ask get_my_kvsname; kvs=${answer#* }
        ask "put $kvs key=host$PMI_RANK value=$(hostname)"
        ask barrier_in
        ask "get $kvs key=host$((1 - PMI_RANK))"
        echo "$PMI_RANK of $PMI_SIZE met ${answer#*value=} by ${version#* }"
        ask finalize
        """;
    Outcome job =
        Cluster.shared().convene(sandbox, "-H host1,host2 -n 2 --pmi-fd").script(client).run();

    assertThat(job.expect(0).lines())
        .containsExactlyInAnyOrder(
            "0 of 2 met host2 by pmi_version=1 pmi_subversion=1 rc=0",
            "1 of 2 met host1 by pmi_version=1 pmi_subversion=1 rc=0");
  }

  @Test
  void intelMpiOverPmiFd(Sandbox sandbox) {
    Path libraries = Peers.conda("intel/lib");
    Command convene =
        sandbox
            .convene("-n 2 --pmi-fd")
            .env("LD_LIBRARY_PATH", libraries)
            .env("FI_PROVIDER_PATH", libraries)
            .env("FI_TCP_IFACE", "lo");

    Host.assertHellos(convene.with(Mpi.MPICH_5.compile("hello")).run().expect(0), 2);
  }

  @Test
  void pmiFdIsTheLowestFreeDescriptorAndOnlyThereIfAsked(Sandbox sandbox) {
    String script =
        """
        rank='cat <&3; echo "${PMI_FD-none}"; [ -z "$PMI_FD" ] || [ -S /dev/fd/"$PMI_FD" ]'
        convene -n 1 --pmi-fd sh -c "$rank" 3<<<kept && convene -n 1 sh -c "$rank" 3<<<kept
        """;

    assertThat(sandbox.command("bash", "-c", script).run().expect(0).lines())
        .containsExactly("kept", "4", "kept", "none");
  }

  @Test
  void programsInTurnSharePmiFdAndEachMustFinalize(Sandbox sandbox) {
    String script =
        """
        unset PMI_PORT; "$1" >/dev/null && "$1" || exit
        echo 'cmd=init pmi_version=1 pmi_subversion=1' >&"$PMI_FD"; read -r <&"$PMI_FD"
        echo cmd=barrier_in >&"$PMI_FD"; read -r <&"$PMI_FD"
        """;
    Command convene = sandbox.convene("-n 2 --pmi-fd").script(script);
    Outcome job = convene.with(Mpi.MPICH_5.compile("hello")).run().expect(125);

    Host.assertHellos(job, 2);
    assertThat(job.notices().getFirst()).contains("finaliz");
  }
}
