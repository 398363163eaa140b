package dev.convene.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Handshake;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.ToolHandshake;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.sim.SimPmi;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimSocket;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

/** The protocols' corners, and what bad input can and cannot do. */
class ProtocolsTest {
  private final Simulation simulation = new Simulation();

  @Test
  void pmi1KeepsValuesWholeOrRefusesThem() {
    JobResult result =
        simulation.run(
            2,
            process -> {
              SimPmi pmi = new SimPmi(process);
              assertThat(pmi.put("a[0]/b-c", "segments=9 and blanks")).endsWith("rc=0");
              assertThat(pmi.get("a[0]/b-c")).isEqualTo("segments=9 and blanks");
              assertThat(pmi.put("long", "x".repeat(1025))).endsWith("rc=-1 msg=value_too_long");
              assertThat(pmi.get("long")).endsWith("rc=-1 msg=not_found");
              assertThat(pmi.get("PMI_process_mapping")).isEqualTo("(vector,(0,1,2))");
              assertThat(pmi.ask("frobnicate"))
                  .isEqualTo("cmd=frobnicate_result rc=-1 msg=not_supported");
              for (int block = 1; block <= 2; block++) {
                pmi.socket()
                    .write(
                        "mcmd=spawn\nnprocs=1\nexecname=missing-on-a\ntotspawns=2\nspawnssofar="
                            + block
                            + "\narg1=a b\nendcmd\n");
              }
              assertThat(pmi.socket().readLine()).startsWith("cmd=spawn_result rc=-1");
              return pmi.finish();
            });
    assertThat(result.status()).isZero();
  }

  @Test
  void pmi2EscapesSemicolonsAndWaitsForNodeAttributes() {
    JobResult result =
        simulation.run(
            2,
            process -> {
              SimSocket socket = process.connect();
              UnaryOperator<String> ask =
                  request -> {
                    socket.write("%-6d%s".formatted(request.length(), request));
                    return new String(
                        socket.read(Integer.parseInt(new String(socket.read(6), UTF_8).strip())),
                        UTF_8);
                  };
              socket.write("cmd=init pmi_version=2 pmi_subversion=0\n");
              assertThat(socket.readLine()).endsWith("pmi_version=2 pmi_subversion=0 rc=0");
              assertThat(
                      ask.apply("cmd=fullinit;srcid=" + process.environment().get("PMI_ID") + ";"))
                  .contains("rank=" + process.rank() + ";size=2;");
              if (process.rank() == 0) {
                process.sleep(Duration.ofSeconds(1));
                assertThat(ask.apply("cmd=info-putnodeattr;key=k;value=a;;b=c;")).endsWith("rc=0;");
              } else {
                assertThat(ask.apply("cmd=info-getnodeattr;thrid=9;key=k;wait=TRUE;"))
                    .isEqualTo(
                        "cmd=info-getnodeattr-response;thrid=9;found=TRUE;value=a;;b=c;rc=0;");
                assertThat(ask.apply("cmd=info-getnodeattr;key=never;wait=TRUE;"))
                    .contains("found=FALSE;");
              }
              assertThat(ask.apply("cmd=finalize;")).isEqualTo("cmd=finalize-response;rc=0;");
              return 0;
            });
    assertThat(result.status()).isZero();
  }

  @Test
  void unknownClientsAreRefusedAndTheJobGoesOn() {
    JobResult result =
        simulation.run(
            1,
            process -> {
              Proc self = SimPmix.self(process);
              for (byte[] bytes :
                  List.of(
                      "GET / HTTP/1.1\n".getBytes(UTF_8),
                      "cmd=initack pmiid=0\n".getBytes(UTF_8),
                      "cmd=barrier_in\n".getBytes(UTF_8),
                      "c".repeat(70_000).getBytes(UTF_8),
                      ToolHandshake.ofLauncher(self, 0, 0))) {
                SimSocket socket = process.connect();
                socket.write(bytes);
                assertThat(socket.read(1)).as("bytes before the server hangs up").isEmpty();
              }
              return new SimPmix(process).finish();
            });
    assertThat(result.status()).isZero();
    assertThat(simulation.notices())
        .containsExactly(
            "closed a connection: it speaks neither PMIx nor PMI",
            "closed a connection: its PMI_ID names no rank that runs here",
            "closed a connection: a PMI client made a request before it said who it is",
            "closed a connection: a line is longer than 65536 bytes",
            "closed a connection: PMIx tools are not served here; see --allow-tools");
  }

  @Test
  void refusedClientIsCutOffOnlyAtItsFirstRequest() {
    JobResult result =
        simulation.run(
            1,
            process -> {
              Proc nobody = new Proc(SimPmix.self(process).job(), 1);
              SimSocket socket = process.connect();
              socket.write(Handshake.of(nobody, "v41").toArray(0, 0));
              assertThat(socket.read(4)).isEqualTo(Handshake.answer(Status.NOT_FOUND, 0));
              assertThat(socket.isClosed()).isFalse();
              socket.write(new byte[Header.SIZE]);
              assertThat(socket.read(1)).isEmpty();
              return new SimPmix(process).finish();
            });
    assertThat(result.status()).isZero();
    assertThat(simulation.notices())
        .containsExactly("closed a connection: it names no rank that runs here");
  }

  @Test
  void noDamagedRequestHurtsTheServer() {
    SplittableRandom random = new SplittableRandom(1);
    for (int seed = 0; seed < 300; seed++) {
      JobResult result =
          new Simulation(seed)
              .run(
                  1,
                  process -> {
                    SimPmix pmix = new SimPmix(process);
                    Map<String, Value> values =
                        Map.of(
                            "k",
                            new Value.Array(DataType.INFO, List.of(new Info("i", Value.of(1.5)))));
                    List<PmixRequest> requests =
                        List.of(
                            new PmixRequest.Commit(values, values),
                            pmix.fenceOf(0),
                            new PmixRequest.Get(
                                pmix.peer(0), "k", Directives.NONE.within(Duration.ofSeconds(1))));
                    byte[] body =
                        requests.get(random.nextInt(requests.size())).toArray(Encoding.VARIABLE);
                    body[2 + random.nextInt(body.length - 2)] = (byte) random.nextInt();
                    pmix.send(body);
                    pmix.socket().read(1);
                    return new SimPmix(process).get(0, "pmix.hname").equals("a") ? 42 : 1;
                  });
      assertThat(result.status()).isEqualTo(42);
    }
  }

  @Test
  void aLibraryThatCannotBeServedIsEndedNotLeftToHang() {
    JobResult result =
        simulation.run(
            1,
            process -> {
              process
                  .connect()
                  .write(
                      new Handshake("munge", SimPmix.self(process), "5.0.8", "v41", 1, "hash")
                          .toArray(0, 0));
              return process.hang();
            });
    assertThat(result.failure().orElseThrow().message())
        .contains("rank 0", "'munge'", "PMIX_MCA_psec");
  }

  @Test
  void aClientThatReadsNoAnswersIsNotReadEither() {
    JobResult result =
        simulation.run(
            1,
            process -> {
              SimPmix pmix = new SimPmix(process);
              pmix.commit("big", "x".repeat(100_000));
              int last = 0;
              for (int i = 0; i < 30; i++) {
                last = pmix.send(new PmixRequest.Get(pmix.peer(0), "big", Directives.NONE));
              }
              process.sleep(Duration.ofSeconds(1));
              assertThat(pmix.socket().unsent()).isBetween(1_000_000L, 1_200_000L);
              assertThat(pmix.await(last).status()).isEqualTo(Status.SUCCESS);
              return pmix.finish();
            });
    assertThat(result.status()).isZero();
  }
}
