package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.sim.SimPmi;
import dev.convene.runtime.sim.SimSocket;
import dev.convene.runtime.sim.Simulation;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** PMI's barriers of groups, its mapping, and ranks that connect more than once. */
class PmiTest {
  private final Simulation simulation = new Simulation();

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void putsReachAGroupAndLaterAllTheOthers(long seed) {
    JobResult result =
        new Simulation(seed)
            .hosts(4, 2)
            .mapBy("node")
            .run(
                4,
                process -> {
                  SimPmi pmi = new SimPmi(process);
                  int rank = process.rank();
                  pmi.put("of" + rank, "v" + rank);
                  String pair = rank % 2 + "," + (rank % 2 + 2);
                  assertThat(pmi.ask("barrier_in group=" + pair + ":7"))
                      .isEqualTo("cmd=barrier_out tag=7");
                  assertThat(pmi.get("of" + (rank ^ 2))).isEqualTo("v" + (rank ^ 2));
                  assertThat(pmi.ask("barrier_in group=NODE:0")).isEqualTo("cmd=barrier_out tag=0");
                  assertThat(pmi.ask("barrier_in group=WORLD:0"))
                      .isEqualTo("cmd=barrier_out tag=0");
                  assertThat(pmi.get("of" + (rank ^ 1))).isEqualTo("v" + (rank ^ 1));
                  return pmi.finish();
                });

    assertThat(result.failure()).isEmpty();
  }

  @Test
  void aBarrierThatOvertakesAnotherStillCarriesThePuts() {
    JobResult result =
        simulation
            .hosts(2, 2)
            .mapBy("node")
            .run(
                2,
                process -> {
                  SimPmi pmi = new SimPmi(process);
                  if (process.rank() == 1) {
                    pmi.put("key", "value");
                    pmi.socket().write("cmd=barrier_in group=0,1:1\n");
                  }
                  assertThat(pmi.ask("barrier_in group=0,1:2")).isEqualTo("cmd=barrier_out tag=2");
                  assertThat(pmi.get("key")).isEqualTo("value");
                  if (process.rank() == 0) {
                    pmi.socket().write("cmd=barrier_in group=1,0:1\n");
                  }
                  assertThat(pmi.socket().readLine()).isEqualTo("cmd=barrier_out tag=1");
                  return pmi.finish();
                });

    assertThat(result.failure()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "'0,2:1', names rank 2",
    "'0,-2:1', names rank -2",
    "1:1, not in",
    "'0,:1', not a list of ranks",
    "WORLD:x, not a list of ranks"
  })
  void aWrongGroupIsNamed(String group, String reason) {
    simulation.run(
        2,
        process -> {
          if (process.rank() == 0) {
            SimSocket socket = new SimPmi(process).socket();
            socket.write("cmd=barrier_in group=" + group + "\n");
            assertThat(socket.read(1)).isEmpty();
          }
          return 0;
        });

    assertThat(simulation.notices().getFirst()).contains("rank 0", reason);
  }

  @Test
  void aGroupMayTakeOneMebibyte() {
    String line = "barrier_in group=" + "0,".repeat(524_276) + "0:77";
    assertThat("cmd=" + line).hasSize((1 << 20) + 1);

    simulation.run(
        1,
        process -> {
          SimPmi pmi = new SimPmi(process);
          assertThat(pmi.ask(line.replace(":77", ":7"))).isEqualTo("cmd=barrier_out tag=7");
          pmi.socket().write("cmd=" + line + "\n");
          assertThat(pmi.socket().read(1)).isEmpty();
          return 0;
        });

    assertThat(simulation.notices().getFirst()).contains("longer than 1048576 bytes");
  }

  /** Each pair of ranks takes 8 bytes, and so does the frame. */
  @ParameterizedTest
  @CsvSource({"166, true", "168, false"})
  void aMappingThatOldMpichWouldCutIsLeftOut(int ranks, boolean given) {
    JobResult result =
        simulation
            .hosts(2, 2)
            .mapBy("node")
            .run(
                ranks,
                process -> {
                  SimPmi pmi = new SimPmi(process);
                  assertThat(pmi.get("PMI_process_mapping"))
                      .isEqualTo(
                          given
                              ? "(vector" + ",(0,2,1)".repeat(ranks / 2) + ")"
                              : "cmd=get_result rc=-1 msg=not_found");
                  return pmi.finish();
                });

    assertThat(result.failure()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void ofManyConnectionsOnlyTheLastMustFinalize(boolean finalizes) {
    JobResult result =
        simulation.run(
            1,
            process -> {
              for (int session = 0; session < 40; session++) {
                new SimPmi(process).barrier();
              }
              SimPmi last = new SimPmi(process);
              return finalizes ? last.finish() : 0;
            });

    assertThat(result.status()).isEqualTo(finalizes ? 0 : 125);
  }

  @Test
  void anEarlierConnectionThatIsUsedAgainMustFinalize() {
    JobResult result =
        simulation.run(
            1,
            process -> {
              SimPmi outer = new SimPmi(process);
              new SimPmi(process).finish();
              outer.barrier();
              return 0;
            });

    assertThat(result.failure()).containsInstanceOf(Failure.Unfinalized.class);
  }

  @Test
  void mpichsPmi2ClientJoinsByPmirankAndAbortsWithItsCode() {
    JobResult result =
        simulation.run(
            1,
            process -> {
              SimSocket socket = process.connect();
              socket.write("cmd=init pmi_version=2 pmi_subversion=0\n");
              socket.readLine();
              for (String request :
                  List.of(
                      "cmd=fullinit;pmirank=" + process.environment().get("PMI_ID") + ";",
                      "cmd=abort;exitcode=9;message=no mesh;")) {
                socket.write("%6d%s".formatted(request.length(), request));
              }
              return process.hang();
            });

    assertThat(result.status()).isEqualTo(9);
    assertThat(result.failure().orElseThrow().message()).contains("no mesh");
  }
}
