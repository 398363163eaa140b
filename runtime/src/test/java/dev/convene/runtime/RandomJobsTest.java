package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.sim.Seeds;
import dev.convene.runtime.sim.SimPmi;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Random jobs with random faults. To replay one that fails, run with {@code -Dseed=N}. */
class RandomJobsTest {
  private enum Fault {
    NONE,
    EXIT,
    CRASH,
    ABORT,
    LEAVE,
    HANG,
    CANCEL,
    LOST_HOST
  }

  private static final int ROUNDS = 3;

  @Test
  void everyJobEndsWithTheRightResult() {
    Seeds.each(1000, seed -> new RandomJob(seed).check());
  }

  @Test
  void aSeedReplaysExactly() {
    Simulation first = new RandomJob(7).check();
    Simulation second = new RandomJob(7).check();
    assertThat(second.frames()).isNotEmpty().isEqualTo(first.frames());
    assertThat(second.duration()).isEqualTo(first.duration());
  }

  private static final class RandomJob {
    private final SplittableRandom random;
    private final Simulation simulation;
    private final int size;
    private final int hosts;
    private final Fault fault;
    private final int victim;
    private final int fatalRound;
    private final boolean speaksPmi;
    private final int[] entered = new int[ROUNDS];

    RandomJob(long seed) {
      random = new SplittableRandom(seed);
      simulation = new Simulation(seed);
      size = 2 + random.nextInt(14);
      fault = List.of(Fault.values()).get(random.nextInt(Fault.values().length));
      hosts = fault == Fault.LOST_HOST || random.nextInt(4) > 0 ? 2 + random.nextInt(size - 1) : 1;
      victim = random.nextInt(size);
      fatalRound = random.nextInt(ROUNDS);
      speaksPmi = random.nextInt(3) == 0;
    }

    Simulation check() {
      simulation
          .hosts(hosts, 1 + random.nextInt(3))
          .mapBy(fault == Fault.LOST_HOST || random.nextBoolean() ? "node" : "slot");
      int lost = 1 + random.nextInt(Math.max(1, hosts - 1));
      if (fault == Fault.LOST_HOST) {
        simulation.loseHost(lost, Duration.ofNanos(random.nextLong(30_000_000)));
      }
      simulation.slowReader(Duration.ofMillis(random.nextInt(50)));
      simulation.spec(
          spec ->
              spec.patience(
                  new Patience(
                      Optional.of(Duration.ofMinutes(5)),
                      Duration.ofSeconds(5),
                      Duration.ofSeconds(30))));
      if (fault == Fault.CANCEL) {
        simulation.at(
            Duration.ofNanos(random.nextLong(20_000_000)),
            run -> run.cancel(new Failure.Cancelled(Signal.INT), Signal.INT));
      }
      JobResult result = simulation.run(size, this::rank);
      assertThat(result.status())
          .isEqualTo(
              switch (fault) {
                case NONE -> 0;
                case EXIT -> 5;
                case CRASH -> 139;
                case ABORT -> 7;
                case LEAVE, LOST_HOST -> 125;
                case HANG -> 124;
                case CANCEL -> 130;
              });
      if (Set.of(Fault.EXIT, Fault.CRASH, Fault.ABORT, Fault.LEAVE).contains(fault)) {
        assertThat(result.failure().orElseThrow().message()).startsWith("rank " + victim + " on ");
        assertThat(result.lastWords()).endsWith("last words");
      } else if (fault == Fault.LOST_HOST) {
        assertThat(result.failure().orElseThrow().message())
            .isEqualTo("lost host " + Simulation.hostName(lost));
      } else if (fault == Fault.HANG) {
        assertThat(simulation.notices())
            .anyMatch(
                notice ->
                    notice.startsWith(
                        "time is up, and this is where the ranks are:\n  rank "
                            + victim
                            + " is running (on "));
        assertThat(simulation.notices())
            .filteredOn(notice -> notice.contains("waited"))
            .singleElement()
            .asString()
            .contains("in a fence for rank " + victim + " on ");
      }
      assertThat(result.outputAbandoned()).isFalse();
      return simulation;
    }

    private int rank(SimProcess process) {
      int rank = process.rank();
      if (random.nextInt(8) == 0) {
        process.ignoreTerm();
      }
      SimPmi pmi = speaksPmi ? new SimPmi(process) : null;
      SimPmix pmix = speaksPmi ? null : new SimPmix(process, random.nextBoolean() ? "v41" : "v3");
      for (int round = 0; round < ROUNDS; round++) {
        printRandomly(process);
        if (rank == victim && round == fatalRound && fault != Fault.NONE) {
          return injectFault(process, pmi, pmix);
        }
        int peer = random.nextInt(size);
        entered[round]++;
        if (speaksPmi) {
          pmi.put(round + "/" + rank, "v" + rank);
          pmi.barrier();
        } else {
          pmix.commit("k" + round, "v" + rank);
          pmix.fence(random.nextBoolean());
        }
        assertThat(entered[round]).as("ranks in a fence that has ended").isEqualTo(size);
        assertThat(speaksPmi ? pmi.get(round + "/" + peer) : pmix.get(peer, "k" + round))
            .isEqualTo("v" + peer);
      }
      return speaksPmi ? pmi.finish() : pmix.finish();
    }

    private void printRandomly(SimProcess process) {
      boolean flood = random.nextInt(150) == 0;
      for (int i = flood ? 60 : random.nextInt(4); i > 0; i--) {
        String text = ("rank " + process.rank() + " says " + i).repeat(flood ? 2000 : 1);
        process.print(
            random.nextBoolean() ? StreamName.STDOUT : StreamName.STDERR,
            text + (random.nextInt(4) == 0 ? "" : "\n"));
        process.sleep(Duration.ofNanos(random.nextLong(1_000_000)));
      }
    }

    private int injectFault(SimProcess process, SimPmi pmi, SimPmix pmix) {
      process.print(StreamName.STDERR, "\nlast words\n");
      return switch (fault) {
        case EXIT -> 5;
        case CRASH -> process.crash(Signal.SEGV);
        case HANG, CANCEL, LOST_HOST -> process.hang();
        case NONE, LEAVE -> 0;
        // It exits without waiting, so that its exit races with its message.
        case ABORT -> {
          if (speaksPmi) {
            pmi.socket().write("cmd=abort exitcode=7\n");
          } else {
            pmix.send(new PmixRequest.Abort(7, "bad input"));
          }
          yield 0;
        }
      };
    }
  }
}
