package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.sim.Seeds;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Spawns and connects that race with failures. */
class RandomFamiliesTest {
  private enum Fault {
    NONE,
    NO_PROGRAM,
    PARENT_DIES,
    CHILD_DIES,
    CHILD_LEAVES,
    CANCEL,
    LOST_HOST
  }

  @Test
  void everyFamilyEndsWithTheRightResult() {
    Seeds.each(500, seed -> new RandomFamily(seed).check());
  }

  private static final class RandomFamily {
    private final SplittableRandom random;
    private final Simulation simulation;
    private final Fault fault;
    private final int hosts;
    private final int fatalStep;
    private final Duration moment;
    private int children;

    RandomFamily(long seed) {
      random = new SplittableRandom(seed);
      simulation = new Simulation(seed);
      fault = List.of(Fault.values()).get(random.nextInt(Fault.values().length));
      hosts = 2 + random.nextInt(6);
      fatalStep = random.nextInt(3);
      moment = Duration.ofNanos(random.nextLong(60_000_000));
    }

    void check() {
      simulation.hosts(hosts, 1 + random.nextInt(3)).mapBy("node");
      if (fault == Fault.CANCEL) {
        simulation.at(
            moment, family -> family.cancel(new Failure.Cancelled(Signal.INT), Signal.INT));
      } else if (fault == Fault.LOST_HOST) {
        simulation.loseHost(1, moment);
      }
      JobResult result =
          simulation.run(
              2,
              process ->
                  process.environment().containsKey("CHILD") ? child(process) : parent(process));
      assertThat(result.status())
          .isEqualTo(
              switch (fault) {
                case NONE, NO_PROGRAM, CHILD_LEAVES -> 0;
                case PARENT_DIES -> 5;
                case CHILD_DIES -> 6;
                case CANCEL -> 130;
                case LOST_HOST -> 125;
              });
      if (fault == Fault.NONE) {
        assertThat(children).isEqualTo(2 * hosts);
      } else if (fault == Fault.CHILD_DIES) {
        assertThat(result.failure().orElseThrow().message())
            .matches("in spawned job [23]: rank 0 on . exited with code 6");
      } else if (fault == Fault.NO_PROGRAM) {
        assertThat(simulation.notices())
            .hasSize(2)
            .allMatch(notice -> notice.endsWith("cannot spawn: on b: no such program"));
      }
    }

    /** Each of the two parent ranks spawns a job over all hosts, and connects to it alone. */
    private int parent(SimProcess process) {
      SimPmix pmix = new SimPmix(process);
      pmix.commit("k", "from the parent");
      if (fault == Fault.PARENT_DIES && process.rank() == 1) {
        process.sleep(moment);
        return 5;
      }
      String child = pmix.spawn(fault == Fault.NO_PROGRAM ? "missing-on-b" : "app", hosts);
      if (fault == Fault.NO_PROGRAM) {
        assertThat(child).isEqualTo("failed to launch");
        return pmix.finish();
      }
      Status met =
          pmix.call(
              new PmixRequest.Connect(
                  List.of(pmix.peer(process.rank()), Proc.all(child)), Directives.NONE));
      if (fault == Fault.NONE) {
        assertThat(met).isEqualTo(Status.SUCCESS);
        assertThat(pmix.get(new Proc(child, hosts - 1), "k", Directives.NONE))
            .isEqualTo("from a child");
      } else if (fault == Fault.CHILD_LEAVES && fatalStep < 2) {
        assertThat(met).isIn(Status.UNREACHABLE, Status.NOT_FOUND);
      }
      pmix.call(
          new PmixRequest.Disconnect(
              List.of(pmix.peer(process.rank()), Proc.all(child)), Directives.NONE));
      return fault == Fault.CANCEL || fault == Fault.LOST_HOST ? process.hang() : pmix.finish();
    }

    private int child(SimProcess process) {
      children++;
      boolean victim =
          process.rank() == 0 && (fault == Fault.CHILD_DIES || fault == Fault.CHILD_LEAVES);
      int code = fault == Fault.CHILD_DIES ? 6 : 0;
      if (victim && fatalStep == 0) {
        return code;
      }
      SimPmix pmix = new SimPmix(process);
      pmix.commit("k", "from a child");
      process.print(StreamName.STDOUT, "a child\n");
      if (victim && fatalStep == 1) {
        return pmix.finish() + code;
      }
      Proc parent = pmix.parent();
      List<Proc> both = List.of(pmix.peer(Proc.ALL), parent);
      if (pmix.call(new PmixRequest.Connect(both, Directives.NONE)).isSuccess()
          && fault == Fault.NONE) {
        assertThat(pmix.get(parent, "k", Directives.NONE)).isEqualTo("from the parent");
      }
      if (!victim) {
        pmix.call(new PmixRequest.Disconnect(both, Directives.NONE));
      }
      return pmix.finish() + (victim ? code : 0);
    }
  }
}
