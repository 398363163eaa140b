package dev.convene.interop.slurm;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Each rank gets each of Slurm's signals once, as a task of srun does, and has time to act. */
@Sandboxed
class SlurmSignalsTest {
  /** Longer than a signal takes to be relayed, so that a second one would have come. */
  private static final Duration RELAY = Duration.ofMillis(2500);

  /** Convene signals a rank that is much younger itself, since Slurm may have missed it. */
  private static final Duration STARTED = Duration.ofMillis(200);

  /** Longer than the default grace period. */
  private static final Duration GRACE = Duration.ofSeconds(7);

  /**
   * A request to sbatch, and what is done to its job.
   *
   * @param prefix what stands before the launcher in the script
   * @param srunDiffers whether srun kills its tasks, or may pass the signal on twice
   */
  record Case(String request, String prefix, String action, String signal, boolean srunDiffers) {
    Case(String request, String prefix, String action, String signal) {
      this(request, prefix, action, signal, false);
    }
  }

  private static final String SHORTEN = "scontrol update JobId=$job TimeLimit=3";

  private static final List<Case> QUICK =
      List.of(
          new Case("-N2", "", "scancel $job", "TERM"),
          new Case("-N1", "", "scancel $job", "TERM"),
          new Case("-N2", "exec", "scancel $job", "TERM"),
          new Case("-N1", "", "scancel --signal=USR1 $job", "USR1"),
          new Case("-N2", "exec", "scancel --batch --signal=USR1 $job", "USR1"),
          new Case("-N2", "exec", "scancel --full --signal=USR2 $job", "USR2"));

  private static final List<Case> SLOW =
      List.of(
          new Case("-N2", "", "scancel --signal=USR1 $job", "USR1"),
          new Case("-N2", "", "scancel --signal=TERM $job", "TERM"),
          new Case("-N2", "", "scancel --signal=INT $job.0", "INT"),
          new Case("-N2", "", "scancel --signal=QUIT $job", "QUIT"),
          new Case("-N2", "", "scancel --signal=URG $job", "URG"),
          new Case("-N1", "exec", "scancel --batch --signal=USR1 $job", "USR1"),
          new Case("-N2", "exec", "scancel --batch --signal=TERM $job", "TERM", true),
          new Case("-N2", "exec", "scancel --full --signal=TERM $job", "TERM", true),
          new Case("-N1 --signal=USR1@180", "", SHORTEN, "USR1"),
          new Case("-N2 --signal=USR1@180", "", SHORTEN, "USR1"),
          new Case("-N2 --signal=B:USR1@180", "exec", SHORTEN, "USR1"),
          new Case("-N2 --signal=B:TERM@180", "exec", SHORTEN, "TERM", true),
          new Case("-N2 --requeue", "", "scontrol requeue $job", "TERM"),
          new Case("-N2", "", "scontrol suspend $job; sleep 3; scontrol resume $job", "TSTP"));

  static Stream<Arguments> quickCases() {
    return cases(QUICK, Proctrack.LINUXPROC, Proctrack.PGID);
  }

  static Stream<Arguments> slowCases() {
    return Stream.concat(
        cases(QUICK, Proctrack.CGROUP), cases(SLOW, Proctrack.LINUXPROC, Proctrack.CGROUP));
  }

  @ParameterizedTest
  @MethodSource("quickCases")
  @Tag("long")
  void ranksGetWhatTasksOfSrunGet(Proctrack proctrack, Case each, Sandbox sandbox) {
    try (SbatchJob srun = start(proctrack, sandbox, each.request(), each.prefix(), "srun");
        SbatchJob convene = start(proctrack, sandbox, each.request(), each.prefix(), "convene")) {
      List<SbatchJob> jobs = each.srunDiffers() ? List.of(convene) : List.of(srun, convene);
      jobs.forEach(job -> job.run(each.action()));
      jobs.forEach(job -> awaitInBothTasks(job, each.signal()));
      convene.outlast(RELAY);
      List<String> once = List.of("up", each.signal(), "done");
      assertThat(finish(convene)).as(convene.output()).containsOnly(once);
      if (!each.srunDiffers()) {
        assertThat(finish(srun)).allSatisfy(log -> assertThat(log).hasSameElementsAs(once));
      }
      assertThat(convene.output()).doesNotContain("lost host");
    }
  }

  @Tag("long")
  @ParameterizedTest
  @MethodSource("slowCases")
  void ranksGetWhatTasksOfSrunGetInEveryCase(Proctrack proctrack, Case each, Sandbox sandbox) {
    ranksGetWhatTasksOfSrunGet(proctrack, each, sandbox);
  }

  /**
   * At these two ends, Slurm itself sends SIGTERM twice. Where it signals the ranks directly, they
   * may get both, as tasks of srun do.
   */
  @Tag("long")
  @ParameterizedTest
  @MethodSource("ends")
  void timeLimitAndPreemptionLetRanksFinish(
      Proctrack proctrack, String request, String action, String cause, Sandbox sandbox) {
    try (SbatchJob job = start(proctrack, sandbox, request, "exec", "convene")) {
      job.run(action);
      awaitInBothTasks(job, "TERM");
      job.outlast(GRACE);
      for (List<String> signals : finish(job)) {
        assertThat(signals).containsOnly("up", "TERM", "done").endsWith("done");
        assertThat(signals).hasSizeBetween(3, proctrack == Proctrack.LINUXPROC ? 4 : 3);
      }
      assertThat(job.output()).containsPattern("convene: .*" + cause).doesNotContain("lost host");
    }
  }

  static Stream<Arguments> ends() {
    String expire = "scontrol update JobId=$job EndTime=now+2";
    String preempt = "sbatch -Q -p urgent -N2 --gres=nic:2 -t1 -o /dev/null --wrap true";
    return Stream.of(Proctrack.LINUXPROC, Proctrack.CGROUP)
        .flatMap(
            each ->
                Stream.of(
                    Arguments.of(each, "-N2", expire, "DUE TO TIME LIMIT"),
                    Arguments.of(each, "-N2 -p spare --gres=nic:2", preempt, "DUE TO PREEMPTION")));
  }

  @ParameterizedTest
  @EnumSource(names = {"LINUXPROC", "PGID"})
  void aCheckpointOutlastsTheGraceAndAnotherRanksDeath(Proctrack proctrack, Sandbox sandbox) {
    String script =
        "convene -n 1 %s : -n 1 bash -c 'echo up >signals.1; exec sleep 300'; echo status $?"
            .formatted(program());
    try (var job = new SbatchJob(proctrack.cluster(), sandbox, "job", "-N2 -n2", script)) {
      awaitStart(job);
      job.run("scancel --signal=TERM $job");
      job.awaitLine("signals.0", "TERM");
      job.outlast(GRACE);
      assertThat(finish(job).getFirst()).containsExactly("up", "TERM", "done");
      assertThat(job.output())
          .contains("Slurm has sent SIGTERM", "rank 1 on host2", "left to Slurm", "status 143")
          .doesNotContain("lost host");
    }
  }

  @Test
  void ranksThatFinishAfterTheSignalGiveStatusZero(Sandbox sandbox) {
    try (SbatchJob job = start(Proctrack.PGID, sandbox, "-N2", "", "convene")) {
      job.run("scancel --signal=TERM $job");
      awaitInBothTasks(job, "TERM");
      finish(job);
      assertThat(job.lines("out")).endsWith("status 0");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"LINUXPROC", "PGID"})
  void aGraceThatIsGivenHolds(Proctrack proctrack, Sandbox sandbox) {
    try (SbatchJob job = start(proctrack, sandbox, "-N2", "", "convene --grace 2s")) {
      job.run("scancel --signal=TERM $job");
      job.awaitLine("out", "status 143");
      assertThat(finish(job)).containsOnly(List.of("up", "TERM"));
      assertThat(job.output()).contains("still running after 2 s", "ended by SIGTERM");
    }
  }

  @Test
  void aTimeOutAndAFailureStillEndTheJob(Sandbox sandbox) {
    String script =
        """
        convene --timeout 1 --grace 1 sleep 300; echo status $?
        convene -n 1 sleep 300 : -n 1 false; echo status $?
        """;
    try (var job = new SbatchJob(Proctrack.PGID.cluster(), sandbox, "job", "-N2 -n2", script)) {
      job.awaitLine("out", "status 1");
      assertThat(job.lines("out")).contains("status 124");
    }
  }

  @Test
  void aStepThatSlurmKillsIsNoLostHost(Sandbox sandbox) {
    try (SbatchJob job = start(Proctrack.LINUXPROC, sandbox, "-N2", "", "convene")) {
      job.run("scancel $job.0");
      job.awaitLine("out", "status 137");
      assertThat(job.output()).contains("Slurm has sent SIGKILL").doesNotContain("lost host");
    }
  }

  @Test
  void aStepThatSlurmStopsIsNoLostHost(Sandbox sandbox) {
    try (var job = start(Proctrack.LINUXPROC, sandbox, "-N2", "", "convene --host-timeout 2s")) {
      job.run("scancel --signal=STOP $job");
      job.outlast(Duration.ofSeconds(4));
      job.run("scancel --signal=CONT $job");
      assertThat(finish(job)).containsOnly(List.of("up", "done"));
      assertThat(job.lines("out")).containsExactly("status 0");
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"LINUXPROC", "PGID"})
  void theProgramUnderAWrapperScriptGetsOneSignal(Proctrack proctrack, Sandbox sandbox) {
    try (var job = start(proctrack, sandbox, "-N2", "", "convene bash -c '\"$0\"; exit'")) {
      job.run("scancel --signal=TERM $job");
      awaitInBothTasks(job, "TERM");
      job.outlast(RELAY);
      assertThat(finish(job)).containsOnly(List.of("up", "TERM", "done"));
    }
  }

  /** The script's own copy of the signal must not reach the ranks too. */
  @Test
  void aScriptMayPassItsSignalOn(Sandbox sandbox) {
    String script = "convene %s & trap 'kill $!' TERM; wait; wait".formatted(program());
    try (var job =
        new SbatchJob(Proctrack.LINUXPROC.cluster(), sandbox, "job", "-N2 -n2", script)) {
      awaitStart(job);
      job.run("scancel $job");
      awaitInBothTasks(job, "TERM");
      job.outlast(RELAY);
      assertThat(finish(job)).containsOnly(List.of("up", "TERM", "done"));
    }
  }

  /** Here the ranks are children of the Head, which is Slurm's task. */
  @ParameterizedTest
  @EnumSource(names = {"LINUXPROC", "PGID"})
  void conveneInsideAStepPassesSignalsOn(Proctrack proctrack, Sandbox sandbox) {
    try (SbatchJob job = start(proctrack, sandbox, "-N1", "", "srun -n1 -c2 convene -n 2")) {
      job.run("scancel --signal=USR1 $job");
      awaitInBothTasks(job, "USR1");
      job.run("scancel --signal=TERM $job");
      awaitInBothTasks(job, "TERM");
      job.outlast(RELAY);
      assertThat(finish(job)).containsOnly(List.of("up", "USR1", "TERM", "done"));
    }
  }

  @Test
  void oneHostGetsNoStepThatWouldLoseWhatTheCallerPasses(Sandbox sandbox) {
    String script =
        """
        show='echo ${SLURM_STEP_ID-none} $CONVENE_SIZE'
        convene -n 1 bash -c "$show"
        convene -n 1 bash -c "$show >&7" 7>&1
        unshare --mount convene -n 1 bash -c "$show"
        convene -H localhost:1 bash -c "$show"
        convene --starter ssh -n 1 bash -c "$show"
        echo end
        """;
    try (var job = new SbatchJob(Proctrack.LINUXPROC.cluster(), sandbox, "job", "-N1", script)) {
      job.awaitLine("out", "end");
      assertThat(job.lines("out"))
          .filteredOn(line -> line.contains("no job step"))
          .satisfiesExactly(
              first -> assertThat(first).contains("file descriptor 7 is open"),
              second -> assertThat(second).contains("other CPUs or mounts"));
      assertThat(job.lines("out"))
          .filteredOn(line -> !line.contains("no job step"))
          .containsExactly("0 1", "none 1", "none 1", "1 1", "none 1", "end");
    }
  }

  @Test
  void inAStepOnOneHostTheRankTakesOnlyTheInputThatItReads(Sandbox sandbox) {
    String script =
        """
        printf '%s\\n' a b >list
        run() { while read -r item; do convene -n 1 bash -c 'echo $0 $SLURM_STEP_ID' $item; done; }
        run <list
        cat list | run
        { read -r _; convene -n 1 cat; } <list
        cat list | convene -n 1 wc -l
        echo end
        """;
    try (var job = new SbatchJob(Proctrack.LINUXPROC.cluster(), sandbox, "job", "-N1", script)) {
      job.awaitLine("out", "end");
      assertThat(job.lines("out")).containsExactly("a 0", "b 1", "a 2", "b 3", "b", "2", "end");
    }
  }

  @Test
  void sallocOnTheAllocatedHostMakesAStep(Sandbox sandbox) {
    var salloc =
        Proctrack.LINUXPROC
            .cluster()
            .on("host1", sandbox, "salloc", "-Q", "-w", "host1", "convene");
    assertThat(salloc.with("-n", 1, "printenv", "SLURM_STEP_ID").run().expect(0).lines())
        .containsExactly("0");
  }

  @Test
  void aCallerOfALastingPoolPassesSignalsOn(Sandbox sandbox) {
    String launcher = "convene pool start -q; exec convene --pool default -n 2";
    try (SbatchJob job = start(Proctrack.PGID, sandbox, "-N2", "", launcher)) {
      job.run("scancel --batch --signal=URG $job");
      awaitInBothTasks(job, "URG");
      job.run("scancel --batch --signal=TERM $job");
      awaitInBothTasks(job, "TERM");
      job.outlast(GRACE);
      assertThat(finish(job)).containsOnly(List.of("up", "URG", "TERM", "done"));
    }
  }

  private static Stream<Arguments> cases(List<Case> cases, Proctrack... proctracks) {
    return Stream.of(proctracks)
        .flatMap(proctrack -> cases.stream().map(each -> Arguments.of(proctrack, each)));
  }

  private static String program() {
    return Programs.c("signal_log", List.of()).toString();
  }

  private static SbatchJob start(
      Proctrack proctrack, Sandbox sandbox, String request, String prefix, String launcher) {
    String script = prefix + " " + launcher + " " + program() + "\necho status $?\n";
    String folder = launcher.split(" ", 2)[0];
    SbatchJob job = new SbatchJob(proctrack.cluster(), sandbox, folder, request + " -n2", script);
    awaitStart(job);
    return job;
  }

  private static void awaitStart(SbatchJob job) {
    awaitInBothTasks(job, "up");
    job.outlast(STARTED);
  }

  private static void awaitInBothTasks(SbatchJob job, String line) {
    job.awaitLine("signals.0", line);
    job.awaitLine("signals.1", line);
  }

  /** Lets the tasks exit, and gives each one's log. Slurm sends SIGCONT in no fixed number. */
  private static List<List<String>> finish(SbatchJob job) {
    job.run("touch go");
    job.awaitEnd();
    return Stream.of("signals.0", "signals.1")
        .map(name -> job.lines(name).stream().filter(line -> !line.equals("CONT")).toList())
        .toList();
  }
}
