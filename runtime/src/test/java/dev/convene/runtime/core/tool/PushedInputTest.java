package dev.convene.runtime.core.tool;

import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDIN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Program;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.ToolSimulation;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A tool's input waits for a rank that reads late. */
class PushedInputTest {
  private final ToolSimulation sim = new ToolSimulation(1);

  /** Each push counts 1 KiB more than its bytes. */
  @Test
  void inputUpToTheLimitArrivesWhole() {
    String piece = "x".repeat((1 << 20) - (1 << 10));
    long[] read = {0};
    sim.ranks(
            process -> {
              process.sleep(Duration.ofMinutes(1));
              while (read[0] < 16L * piece.length()) {
                read[0] += process.read().length();
              }
              return process.hang();
            })
        .run(
            () -> {
              SimPmix tool = sim.attach();
              Program program =
                  new Program("app", List.of("app"), List.of(), "", 1, Directives.NONE);
              Unpacker reply =
                  tool.await(
                      tool.send(
                          new PmixRequest.Spawn(
                              Directives.NONE.with(PMIX_FWD_STDIN), List.of(program))));
              assertThat(reply.status()).isEqualTo(Status.SUCCESS);
              byte[] push = SimPmix.push(Proc.all(JobInfo.read(reply).job()), piece);
              List<Integer> tags = Stream.generate(() -> tool.send(push)).limit(16).toList();
              assertThat(read[0]).isZero();
              assertThat(tags).map(tag -> tool.await(tag).status()).containsOnly(Status.SUCCESS);
              sim.await(() -> read[0] >= 16L * piece.length());
            });

    assertThat(read[0]).isEqualTo(16L * piece.length());
  }
}
