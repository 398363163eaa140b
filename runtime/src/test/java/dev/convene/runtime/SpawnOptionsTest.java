package dev.convene.runtime;

import static dev.convene.pmix.standard.Standard.PMIX_COLOCATE_NPERNODE;
import static dev.convene.pmix.standard.Standard.PMIX_COLOCATE_NPERPROC;
import static dev.convene.pmix.standard.Standard.PMIX_COLOCATE_PROCS;
import static dev.convene.pmix.standard.Standard.PMIX_COSPAWN_APP;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUGGER_RELEASE;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_DAEMONS_PER_NODE;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_STOP_IN_INIT;
import static dev.convene.pmix.standard.Standard.PMIX_DEBUG_TARGET;
import static dev.convene.pmix.standard.Standard.PMIX_ERR_JOB_KILLED_BY_CMD;
import static dev.convene.pmix.standard.Standard.PMIX_ERR_JOB_NON_ZERO_TERM;
import static dev.convene.pmix.standard.Standard.PMIX_ERR_TIMEOUT;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_CUSTOM_RANGE;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_JOB_END;
import static dev.convene.pmix.standard.Standard.PMIX_EVENT_SILENT_TERMINATION;
import static dev.convene.pmix.standard.Standard.PMIX_EXIT_CODE;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_CTRL_SIGNAL;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_RECOVERABLE;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_TERM_STATUS;
import static dev.convene.pmix.standard.Standard.PMIX_JOB_TIMEOUT;
import static dev.convene.pmix.standard.Standard.PMIX_MAPBY;
import static dev.convene.pmix.standard.Standard.PMIX_NOTIFY_COMPLETION;
import static dev.convene.pmix.standard.Standard.PMIX_NO_OVERSUBSCRIBE;
import static dev.convene.pmix.standard.Standard.PMIX_NSPACE;
import static dev.convene.pmix.standard.Standard.PMIX_READY_FOR_DEBUG;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.DataType;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Program;
import dev.convene.pmix.wire.Replies;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.sim.Seeds;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How a child ends, who hears of it and where it runs, under the keys of its spawn. */
class SpawnOptionsTest {
  private static final Info RECOVERABLE = flag(PMIX_JOB_RECOVERABLE, true);

  @ParameterizedTest
  @EnumSource(names = {"KILL", "TERM"})
  void aParentOutlivesTheChildThatItKills(Signal signal) {
    Seeds.each(
        40,
        seed -> {
          Simulation sim = new Simulation(seed).hosts(3, 1).mapBy("node");
          JobResult result =
              run(
                  sim,
                  parent -> {
                    String child = parent.spawn("app", 4);
                    int rank = seed % 2 == 0 ? Proc.ALL : 2;
                    kill(parent, new Proc(child, rank), signal);
                    assertThat(awaitEnd(parent, child))
                        .containsExactly(PMIX_ERR_JOB_KILLED_BY_CMD, 128 + signal.number());
                  },
                  child -> {
                    // A rank's death leaves the others waiting here, which is no failure either.
                    if (child.rank() != 2) {
                      new SimPmix(child).fence();
                    }
                    return child.hang();
                  });
          assertThat(result.failure()).isEmpty();
          assertThat(sim.notices()).isEmpty();
        });
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aChildThatOutlivesSigtermStillFailsTheFamily(boolean recoverable) {
    JobResult result =
        new Simulation()
            .run(
                1,
                process -> {
                  if (process.job() != 1) {
                    process.ignoreTerm();
                    process.sleep(Duration.ofSeconds(20));
                    return 9;
                  }
                  SimPmix pmix = new SimPmix(process);
                  String child = pmix.spawn("app", 2, flag(PMIX_JOB_RECOVERABLE, recoverable));
                  process.sleep(Duration.ofSeconds(5));
                  kill(pmix, Proc.all(child), Signal.TERM);
                  assertThat(awaitEnd(pmix, child)).containsExactly(PMIX_ERR_JOB_NON_ZERO_TERM, 9);
                  return recoverable ? pmix.finish() : process.hang();
                });
    assertThat(result.status()).isEqualTo(9);
    assertThat(result.failure().orElseThrow().message()).startsWith("in spawned job 2");
  }

  @Test
  void aKillOfARankThatHasEndedExcusesNoOther() {
    JobResult result =
        new Simulation()
            .run(
                1,
                process -> {
                  if (process.job() != 1) {
                    process.sleep(Duration.ofSeconds(20L * process.rank()));
                    return 9 * process.rank();
                  }
                  SimPmix pmix = new SimPmix(process);
                  String child = pmix.spawn("app", 2);
                  process.sleep(Duration.ofSeconds(5));
                  kill(pmix, new Proc(child, 0), Signal.KILL);
                  return process.hang();
                });
    assertThat(result.status()).isEqualTo(9);
  }

  @Test
  void aKillInTheCallersOwnJobFailsItAndNamesTheSender() {
    Simulation sim = new Simulation();
    JobResult result =
        sim.run(
            2,
            process -> {
              SimPmix pmix = new SimPmix(process);
              pmix.fence();
              if (process.rank() == 0) {
                kill(pmix, pmix.peer(1), Signal.KILL);
              }
              return process.hang();
            });
    assertThat(result.status()).isEqualTo(137);
    assertThat(sim.notices())
        .containsExactly("rank 0 of job 1 has sent SIGKILL to rank 1, by job control");
  }

  @Test
  void aChildThatKillsItsFirstJobFailsTheFamily() {
    JobResult result =
        new Simulation()
            .run(
                1,
                process -> {
                  SimPmix pmix = new SimPmix(process);
                  if (process.job() == 1) {
                    pmix.spawn("app", 1);
                  } else {
                    kill(pmix, pmix.parent(), Signal.KILL);
                  }
                  return process.hang();
                });
    assertThat(result.status()).isEqualTo(137);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 5})
  void theOtherRanksOfARecoverableChildGoOnAndTheirFailureCounts(int status) {
    JobResult result =
        run(
            new Simulation(),
            parent -> {
              String child = parent.spawn("app", 2, RECOVERABLE);
              kill(parent, new Proc(child, 0), Signal.KILL);
              assertThat(awaitEnd(parent, child).getLast()).isEqualTo(status == 0 ? 137 : status);
            },
            child -> {
              child.sleep(Duration.ofMinutes(1));
              return status;
            });
    assertThat(result.status()).isEqualTo(status);
  }

  @Test
  void aChildCanBeMadeUnrecoverable() {
    Simulation sim = new Simulation().spec(spec -> spec.feature(Feature.KEEP_GOING, true));
    JobResult result =
        sim.run(
            1,
            process -> {
              if (process.job() == 1) {
                new SimPmix(process).spawn("app", 1, flag(PMIX_JOB_RECOVERABLE, false));
                return process.hang();
              }
              return 7;
            });
    assertThat(result.status()).isEqualTo(7);
  }

  @Test
  void theTimeLimitEndsTheChildAlone() {
    Simulation sim = new Simulation();
    JobResult result =
        run(
            sim,
            parent -> {
              String quick = parent.spawn("app", 1, new Info(PMIX_JOB_TIMEOUT, Value.of("1:00")));
              assertThat(awaitEnd(parent, quick)).containsExactly(0, 0);
              String unlimited = parent.spawn("app", 1, new Info(PMIX_JOB_TIMEOUT, Value.of(0)));
              assertThat(awaitEnd(parent, unlimited)).containsExactly(0, 0);
              String slow = parent.spawn("app", 1, new Info(PMIX_JOB_TIMEOUT, Value.of(20)));
              assertThat(awaitEnd(parent, slow)).containsExactly(PMIX_ERR_TIMEOUT, 124);
            },
            child -> {
              child.sleep(Duration.ofSeconds(25));
              return 0;
            });
    assertThat(result.failure()).isEmpty();
    assertThat(sim.notices())
        .singleElement()
        .asString()
        .startsWith("the job ran out of time after 20 s");
  }

  @Test
  void aSpawnThatRunsOutOfTimeBeforeItsRanksStartIsAnswered() {
    Simulation sim = new Simulation().stallFile(0, "/bin/slow", Duration.ofMinutes(5));
    JobResult result =
        run(
            sim,
            parent ->
                assertThat(parent.spawn("slow", 2, new Info(PMIX_JOB_TIMEOUT, Value.of(2))))
                    .isEqualTo("failed to launch"),
            SimProcess::hang);
    assertThat(result.failure()).isEmpty();
    assertThat(sim.notices()).last().asString().contains("cannot spawn", "ran out of time");
  }

  @Test
  void aParentHearsWhenItsChildIsHeld() {
    JobResult result =
        run(
            new Simulation().hosts(2, 2).mapBy("node"),
            parent -> {
              String child = parent.spawn("app", 2, flag(PMIX_DEBUG_STOP_IN_INIT, true));
              parent.call(new PmixRequest.RegisterEvents(List.of(PMIX_READY_FOR_DEBUG)));
              Event ready = Replies.event(parent.await(Replies.EVENT_TAG));
              assertThat(ready.code()).isEqualTo(PMIX_READY_FOR_DEBUG);
              assertThat(ready.details()).contains(new Info(PMIX_NSPACE, Value.of(child)));
              // A release that came before the last rank was held would leave that rank waiting.
              Directives whom = Directives.NONE.with(PMIX_EVENT_CUSTOM_RANGE, Proc.all(child));
              parent.call(new PmixRequest.Notify(PMIX_DEBUGGER_RELEASE, Range.LISTED, whom));
              assertThat(awaitEnd(parent, child)).containsExactly(0, 0);
            },
            child -> {
              child.sleep(Duration.ofSeconds(10L * child.rank()));
              SimPmix pmix = new SimPmix(child);
              pmix.fence();
              return pmix.finish();
            });
    assertThat(result.failure()).isEmpty();
  }

  @Test
  void aParentCanDeclineTheEvent() {
    run(
        new Simulation(),
        parent -> {
          parent.spawn("app", 1, flag(PMIX_NOTIFY_COMPLETION, false));
          parent.spawn("app", 1, flag(PMIX_EVENT_SILENT_TERMINATION, true));
          String failing =
              parent.spawn("app", 1, flag(PMIX_EVENT_SILENT_TERMINATION, true), RECOVERABLE);
          assertThat(awaitEnd(parent, failing)).containsExactly(PMIX_ERR_JOB_NON_ZERO_TERM, 3);
        },
        child -> {
          child.sleep(Duration.ofSeconds(child.job()));
          return child.job() == 4 ? 3 : 0;
        });
  }

  @Test
  void aChildHearsOfItsParentsEnd() {
    JobResult result =
        run(
            new Simulation(),
            parent -> parent.spawn("app", 1),
            child -> {
              SimPmix pmix = new SimPmix(child);
              assertThat(awaitEnd(pmix, pmix.parent().job())).containsExactly(0, 0);
              return pmix.finish();
            });
    assertThat(result.failure()).isEmpty();
  }

  /** The parent's ranks are on a, a and b. */
  @ParameterizedTest
  @CsvSource({
    "-2, pmix.colnum.proc, 3, aaaaaabbb",
    "-2, pmix.colnum.node, 2, aabb",
    "2, pmix.colnum.proc, 1, b",
    "2, pmix.colnum.node, 9, bbbbbbbbb"
  })
  void colocatedRanksStayBesideTheirTargetsEvenWithoutFreeSlots(
      int target, String key, int count, String hosts) {
    Simulation sim = new Simulation().hosts(3, 1);
    sim.spec(
        spec ->
            spec.eachApp(
                app -> app.hosts(List.of(HostEntry.of("a").slots(2), HostEntry.of("b").slots(1)))));
    sim.succeeds(
        3,
        (process, pmix) -> {
          if (process.job() == 1 && process.rank() == 0) {
            // A rank that is named twice counts once.
            Value procs = new Value.Array(DataType.PROC, List.of(pmix.peer(target), pmix.peer(2)));
            pmix.spawn(
                "app",
                0,
                new Info(PMIX_COLOCATE_PROCS, procs),
                new Info(key, Value.of(count)),
                new Info(PMIX_MAPBY, Value.of("node")));
          }
          pmix.fence();
        });
    assertThat(
            sim.processes().stream()
                .filter(process -> process.job() == 2)
                .sorted(Comparator.comparingInt(SimProcess::rank))
                .map(SimProcess::hostName))
        .containsExactly(hosts.split(""));
  }

  @Test
  void badKeysAreRefusedByName() {
    Simulation sim = new Simulation();
    List<String> causes = new ArrayList<>();
    run(
        sim,
        parent -> {
          Info own = new Info(PMIX_COLOCATE_PROCS, parent.peer(0));
          Info perNode = new Info(PMIX_COLOCATE_NPERNODE, Value.of(1));
          BiConsumer<String, List<Info>> refused =
              (cause, keys) -> {
                assertThat(parent.spawn("app", 1, keys.toArray(Info[]::new))).doesNotContain("@");
                causes.add(cause);
              };
          refused.accept(
              "pmix.job.time must be", List.of(new Info(PMIX_JOB_TIMEOUT, Value.of(-1))));
          refused.accept("pmix.colnum.node needs pmix.colproc", List.of(perNode));
          refused.accept("pmix.colproc names no process", List.of(flag(PMIX_COLOCATE_PROCS, true)));
          refused.accept(
              "there is no rank 7", List.of(new Info(PMIX_COLOCATE_PROCS, parent.peer(7))));
          refused.accept(
              "from 1 to 65535", List.of(own, new Info(PMIX_COLOCATE_NPERPROC, Value.of(65536))));
          refused.accept(
              "cannot both be given",
              List.of(own, perNode, new Info(PMIX_COLOCATE_NPERPROC, Value.of(1))));
          refused.accept(
              "from 1 to 64",
              List.of(
                  new Info(PMIX_DEBUG_TARGET, parent.peer(0)),
                  new Info(PMIX_DEBUG_DAEMONS_PER_NODE, Value.of(65))));
          refused.accept(
              "too few free slots",
              List.of(
                  own,
                  new Info(PMIX_COLOCATE_NPERNODE, Value.of(99)),
                  flag(PMIX_NO_OVERSUBSCRIBE, true)));
        },
        child -> 1);
    assertThat(sim.notices())
        .zipSatisfy(causes, (notice, cause) -> assertThat(notice).contains(cause));
    assertThat(sim.processes()).hasSize(1);
  }

  @Test
  void whenTheCospawnedProgramIsMissingTheMainJobIsKilled() {
    Simulation sim = new Simulation();
    JobResult result =
        run(
            sim,
            parent -> {
              Directives apart = Directives.NONE.with(PMIX_COSPAWN_APP);
              List<Program> programs =
                  List.of(
                      new Program("app", List.of(), List.of(), "", 1, Directives.NONE),
                      new Program("missing-on-a", List.of(), List.of(), "", 1, apart));
              assertThat(parent.call(new PmixRequest.Spawn(Directives.NONE, programs)))
                  .isEqualTo(Status.FAILED_TO_LAUNCH);
            },
            SimProcess::hang);
    assertThat(result.failure()).isEmpty();
    assertThat(sim.processes()).hasSize(2);
    assertThat(sim.notices()).singleElement().asString().contains("no such program");
  }

  /** Runs a job of one rank, which must reach its end, and its children. */
  private static JobResult run(Simulation sim, Consumer<SimPmix> parent, SimProcess.Program child) {
    boolean[] finished = {false};
    JobResult result =
        sim.run(
            1,
            process -> {
              if (process.job() != 1) {
                return child.run(process);
              }
              SimPmix pmix = new SimPmix(process);
              parent.accept(pmix);
              finished[0] = true;
              return pmix.finish();
            });
    assertThat(finished[0]).as("the parent has reached its end").isTrue();
    return result;
  }

  private static void kill(SimPmix pmix, Proc target, Signal signal) {
    Directives which = Directives.NONE.with(PMIX_JOB_CTRL_SIGNAL, Value.of(signal.number()));
    assertThat(pmix.call(new PmixRequest.JobControl(List.of(target), which)))
        .isEqualTo(Status.SUCCESS);
  }

  /** The status and the exit code in the next event of a job's end, which must be this job's. */
  private static List<Integer> awaitEnd(SimPmix pmix, String job) {
    pmix.call(new PmixRequest.RegisterEvents(List.of(PMIX_EVENT_JOB_END)));
    Event end = Replies.event(pmix.await(Replies.EVENT_TAG));
    assertThat(end.source()).isEqualTo(new Proc(job, 0));
    Directives details = new Directives(end.details());
    return Stream.of(PMIX_JOB_TERM_STATUS, PMIX_EXIT_CODE)
        .map(key -> (int) details.number(key).orElseThrow())
        .toList();
  }

  private static Info flag(String key, boolean on) {
    return new Info(key, Value.of(on));
  }
}
