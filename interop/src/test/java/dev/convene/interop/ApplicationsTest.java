package dev.convene.interop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Real applications, as their makers or Debian built them. */
@Sandboxed
class ApplicationsTest {
  @Test
  void intelBenchmarks(Sandbox sandbox) {
    Outcome job =
        sandbox
            .convene("-n 4")
            .with(Peers.conda("intel/bin/IMB-MPI1"), "Allreduce", "Alltoall")
            .with("-npmin", 4, "-msglog", "2:3", "-iter", 3)
            .env("FI_TCP_IFACE", "lo")
            .run()
            .expect(0);

    assertThat(job.lines())
        .map(String::strip)
        .containsOnlyOnce("# Benchmarking Allreduce", "# Benchmarking Alltoall")
        .contains("# All processes entering MPI_Finalize")
        .filteredOn(line -> line.startsWith("# #processes"))
        .containsExactly("# #processes = 4", "# #processes = 4");
    sandbox.assertNothingLeft();
  }

  @Test
  void hpcChallenge(Sandbox sandbox) throws IOException {
    Path hpcc = Peers.debian("/usr/bin/hpcc");
    String example = Files.readString(Peers.debian("/usr/share/doc/hpcc/examples/_hpccinf.txt"));
    sandbox.write("hpccinf.txt", example.replaceFirst("(?m)^1000( +Ns)", "200$1"));

    sandbox.convene("-n 4").with(hpcc).run().expect(0);

    assertThat(Files.readAllLines(sandbox.file("hpccoutf.txt")))
        .containsOnlyOnce("Success=1", "CommWorldProcs=4", "Hostname: '" + Host.NAME + "'");
  }

  @Test
  void lammpsMeltsTheSameOnFourRanksAsOnOne(Sandbox sandbox) {
    Outcome alone = melt(sandbox, 1);
    Outcome shared = melt(sandbox, 4);

    assertThat(shared.stdout()).containsOnlyOnce("on 4 procs for 250 steps with 4000 atoms");
    assertThat(lastTemperature(shared)).isCloseTo(lastTemperature(alone), within(1e-4));
  }

  private static Outcome melt(Sandbox sandbox, int ranks) {
    Path input = Peers.debian("/usr/share/lammps/examples/melt/in.melt");
    return sandbox
        .convene("-n")
        .with(ranks, Peers.debian("/usr/bin/lmp"), "-in", input)
        .run()
        .expect(0);
  }

  private static double lastTemperature(Outcome job) {
    String row =
        job.lines().stream().filter(line -> line.matches(" +250 .*")).findFirst().orElseThrow();
    return Double.parseDouble(row.strip().split(" +", -1)[1]);
  }
}
