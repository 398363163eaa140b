package dev.convene.runtime;

import static dev.convene.pmix.standard.Standard.PMIX_FWD_STDOUT_CHANNEL;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.IoForwarding;
import dev.convene.pmix.wire.Unpacker;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** {@code PMIx_IOF_pull} from a rank. The simulation checks that the job's own output is whole. */
class PullsTest {
  private final Simulation simulation = new Simulation().hosts(2, 2).mapBy("node");

  @Test
  void aRankGetsTheChannelOfTheRankThatItNamesUntilItStops() {
    String text = "short\n" + "long".repeat(100_000) + "\n";
    simulation.succeeds(
        2,
        (process, pmix) -> {
          if (process.rank() == 1) {
            assertThat(pull(pmix, pmix.peer(0), 5)).isEqualTo(Status.SUCCESS);
          }
          pmix.fence();
          process.print(StreamName.STDERR, "another channel\n");
          process.print(StreamName.STDOUT, process.rank() == 0 ? text : "another rank\n");
          if (process.rank() == 1) {
            StringBuilder pulled = new StringBuilder();
            while (pulled.length() < text.length()) {
              pulled.append(next(pmix, pmix.peer(0), 5));
            }
            assertThat(pulled.toString()).isEqualTo(text);
            assertThat(pull(pmix, pmix.peer(0), 6)).isEqualTo(Status.SUCCESS);
            assertThat(pmix.await(pmix.send(SimPmix.stopPull(5))).status())
                .isEqualTo(Status.SUCCESS);
            assertThat(pmix.await(pmix.send(SimPmix.stopPull(5))).status())
                .isEqualTo(Status.NOT_FOUND);
          }
          pmix.fence();
          for (String line : List.of("later\n", "last\n")) {
            if (process.rank() == 0) {
              process.print(StreamName.STDOUT, line);
            } else {
              assertThat(next(pmix, pmix.peer(0), 6)).isEqualTo(line);
            }
            pmix.fence();
          }
        });

    assertThat(simulation.usedMemory()).isZero();
  }

  @Test
  void aRankThatReadsNothingSlowsNobodyAndIsNamed() {
    simulation.run(
        2,
        process -> {
          SimPmix pmix = new SimPmix(process);
          if (process.rank() == 1) {
            pull(pmix, pmix.peer(0), 1);
          }
          pmix.fence();
          if (process.rank() == 1) {
            process.sleep(Duration.ofMinutes(5));
          } else {
            for (int line = 0; line < 400; line++) {
              process.print(StreamName.STDOUT, "x".repeat(60_000) + "\n");
            }
            assertThat(process.now()).isLessThan(Duration.ofMinutes(4));
          }
          return pmix.finish();
        });

    assertThat(simulation.notices())
        .containsExactly(
            "rank 1 misses some of the output that it pulls, since it reads too slowly");
    assertThat(simulation.usedMemory()).isZero();
  }

  @Test
  void wrongSourcesAndTooManyPullsAreRefused() {
    simulation.succeeds(
        1,
        (_, pmix) -> {
          assertThat(pull(pmix, pmix.peer(1), 0)).isEqualTo(Status.NOT_FOUND);
          assertThat(pull(pmix, Proc.all("nobody"), 0)).isEqualTo(Status.NOT_FOUND);
          for (int id = 0; id < 64; id++) {
            assertThat(pull(pmix, pmix.peer(0), id)).isEqualTo(Status.SUCCESS);
          }
          assertThat(pull(pmix, pmix.peer(0), 64)).isEqualTo(Status.OUT_OF_RESOURCE);
        });

    assertThat(simulation.notices()).singleElement().asString().contains("64 pulls");
  }

  @Test
  void aParentPullsFromItsChildButNoStrangerDoes() {
    simulation.also(Duration.ofSeconds(1), JobSpec.of("app").ranks(1).variable("STRANGER", "1"));
    simulation.succeeds(
        1,
        (process, pmix) -> {
          if (process.environment().containsKey("STRANGER")) {
            Proc first = Proc.all(pmix.peer(0).job().replaceFirst("@.*", "@1"));
            assertThat(pull(pmix, first, 1)).isEqualTo(Status.NO_PERMISSION);
          } else if (process.environment().containsKey("CHILD")) {
            process.sleep(Duration.ofSeconds(5));
            process.print(StreamName.STDOUT, "last words\n");
          } else {
            String child = pmix.spawn("app", 1);
            assertThat(pull(pmix, Proc.all(child), 1)).isEqualTo(Status.SUCCESS);
            assertThat(next(pmix, new Proc(child, 0), 1)).isEqualTo("last words\n");
          }
        });

    assertThat(simulation.otherResults()).singleElement().matches(other -> other.status() == 0);
  }

  private static Status pull(SimPmix pmix, Proc source, long id) {
    return pmix.await(pmix.send(SimPmix.pull(source, id))).status();
  }

  private static String next(SimPmix pmix, Proc source, long id) {
    Unpacker output = pmix.await(IoForwarding.OUTPUT_TAG);
    assertThat(output.single(DataType.PROC)).isEqualTo(source);
    assertThat(output.integer(DataType.IOF_CHANNEL)).isEqualTo(PMIX_FWD_STDOUT_CHANNEL);
    assertThat(output.integer(DataType.SIZE)).isEqualTo(id);
    output.list(DataType.INFO, Info.class);
    return RawText.decode(output.single(DataType.BYTES).asBytes());
  }
}
