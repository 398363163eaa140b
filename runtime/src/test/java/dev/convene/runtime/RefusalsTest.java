package dev.convene.runtime;

import static dev.convene.pmix.standard.Standard.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Handshake;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Program;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.sim.SimPmi;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimSocket;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A rank goes up to each limit of the server, and is refused past it. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class RefusalsTest {
  private final Simulation simulation = new Simulation();

  @Test
  void connections() {
    JobResult result =
        simulation.run(
            1,
            process -> {
              for (int open = 0; open < 16; open++) {
                new SimPmix(process).fence();
              }
              SimSocket extra = process.connect();
              extra.write(Handshake.of(SimPmix.self(process), "v41").toArray(0, 0));
              process.sleep(Duration.ofMinutes(1));
              return 0;
            });
    assertThat(result.failure().orElseThrow().message())
        .isEqualTo("cannot serve rank 0 on a: it has more than 16 connections open");
  }

  @Test
  void groups() {
    simulation.succeeds(
        1,
        (process, pmix) -> {
          List<Proc> alone = List.of(pmix.peer(0));
          for (int made = 0; made <= 10_000; made++) {
            assertThat(pmix.call(new PmixRequest.Construct("g" + made, alone, Directives.NONE)))
                .isEqualTo(made < 10_000 ? Status.SUCCESS : Status.OUT_OF_RESOURCE);
          }
        });
  }

  @Test
  void openRequests() {
    Directives waits = Directives.NONE.within(Duration.ofSeconds(20));
    simulation.succeeds(
        1,
        (process, pmix) -> {
          int last = 0;
          for (int open = 0; open < 100_000; open++) {
            last =
                pmix.send(new PmixRequest.Lookup(0, List.of("n" + open), waits.with("pmix.wait")));
          }
          assertThat(pmix.call(pmix.fenceOf(0))).isEqualTo(Status.OUT_OF_RESOURCE);
          assertThat(pmix.await(last).status()).isEqualTo(Status.TIMEOUT);
        });
    assertThat(simulation.notices())
        .contains("rank 0 has 100000 requests open, which is the limit");
  }

  @Test
  void programsOfASpawn() {
    Program program = new Program("x", List.of("x"), List.of(), "", 1, Directives.NONE);
    PmixRequest spawn =
        new PmixRequest.Spawn(Directives.NONE, Collections.nCopies(10_001, program));
    simulation.succeeds(1, (process, pmix) -> assertThat(pmix.call(spawn).isSuccess()).isFalse());
    assertThat(simulation.notices()).anyMatch(text -> text.contains("10000 programs at most"));
  }

  @Test
  void sizeOfAPmiSpawn() {
    String argument = "arg1=" + "a".repeat((32 << 10) - 6) + "\n";
    simulation.run(
        1,
        process -> {
          SimSocket socket = new SimPmi(process).socket();
          socket.write("mcmd=spawn\n" + argument.repeat(257));
          assertThat(socket.read(1)).isEmpty();
          return 0;
        });
    assertThat(simulation.notices())
        .contains("closed a connection from rank 0: a spawn is longer than 8 MiB");
  }
}
