package dev.convene.runtime;

import static dev.convene.runtime.sim.Stalls.FOR_EVER;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.StagePart;
import dev.convene.runtime.core.stage.StageList;
import dev.convene.runtime.core.stage.StageReader;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.job.options.Restarts;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.sim.Seeds;
import dev.convene.runtime.sim.SimPmix;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Staging over simulated hosts, of which only the first has the files. */
class StagingTest {
  private static final int PIECE = StageReader.PIECE;

  /** It takes 7 pieces, no two of which are the same. */
  private static final String DATA =
      IntStream.range(0, 6 * PIECE / 8)
          .mapToObj(n -> (1_000_000 + n) + "\n")
          .collect(Collectors.joining());

  private static final String COPY = "/stage1/5e1f0c-convene-stage";

  private Simulation simulation = staging(new Simulation().hosts(4, 2));

  private static Simulation staging(Simulation simulation) {
    return simulation
        .file("a:/work/app", "program")
        .file("a:/work/in/data", DATA)
        .file("a:/work/in/deep/empty", "")
        .spec(spec -> spec.stage(Path.of("/work/in")).stageProgram())
        .mapBy("node");
  }

  /** A rank that succeeds only if its host's copy is whole. */
  private int check(SimProcess rank) {
    String folder = rank.hostName() + ":" + rank.environment().get("CONVENE_STAGE");
    Map<String, String> files = simulation.files();
    return DATA.equals(files.get(folder + "/in/data"))
            && "".equals(files.get(folder + "/in/deep/empty"))
            && "program".equals(files.get(folder + "/app"))
        ? 0
        : 99;
  }

  private void assertNoCopyIsLeft() {
    assertThat(simulation.files().keySet()).noneMatch(path -> path.contains("convene-stage"));
    assertThat(simulation.usedMemory()).isZero();
  }

  private String failure(int ranks) {
    JobResult result = simulation.run(ranks, SimProcess::hang);
    assertThat(result.status()).isEqualTo(125);
    assertNoCopyIsLeft();
    return result.failure().orElseThrow().message();
  }

  @Test
  void eachPieceCrossesEachLinkOnce() {
    assertThat(simulation.run(8, this::check).failure()).isEmpty();

    assertThat(simulation.processes())
        .extracting(SimProcess::hostName)
        .containsExactly("a", "a", "b", "b", "c", "c", "d", "d");
    assertThat(simulation.traffic().of(Message.StagePiece.class)).isEqualTo(3 * 7);
    assertThat(simulation.notices())
        .singleElement()
        .asString()
        .contains("has no directory '/work', so its ranks start in CONVENE_STAGE");
    assertThat(simulation.processes())
        .extracting(rank -> rank.environment().get("PWD"))
        .containsExactly(null, null, COPY, COPY, COPY, COPY, COPY, COPY);
    assertNoCopyIsLeft();
  }

  @Test
  void aHostWithNoRankOnlyPassesPiecesOn() {
    simulation.spec(spec -> spec.eachApp(app -> app.hosts(List.of(HostEntry.of("d")))));

    assertThat(simulation.run(1, this::check).failure()).isEmpty();

    assertThat(simulation.traffic().of(Message.StagePiece.class)).isEqualTo(2 * 7);
    assertThat(simulation.files())
        .containsKey("d:stages")
        .doesNotContainKeys("a:stages", "b:stages", "c:stages");
  }

  @Test
  void aSlowDiskSlowsTheSenderAndIsNoHangToTheWatchdog() {
    simulation
        .stallFile(3, COPY + "/in/data", ofSeconds(2))
        .spec(spec -> spec.watchdog(ofSeconds(5)));

    assertThat(simulation.run(4, this::check).failure()).isEmpty();

    assertThat(simulation.duration()).isGreaterThan(ofSeconds(12));
    assertThat(simulation.peakMemory()).isBetween(4L * PIECE, 5L * PIECE);
    assertThat(simulation.progress()).contains("staging on 4 hosts: 2 of 6 MiB, 49%").endsWith("");
  }

  @Test
  void itGoesOnWhenMemoryIsShort() {
    assertThat(simulation.memory(PIECE).run(4, this::check).failure()).isEmpty();

    assertThat(simulation.peakMemory()).isLessThan(2L * PIECE);
  }

  @Test
  void aFullDiskIsNamed() {
    simulation.file("d:free", String.valueOf(PIECE));

    assertThat(failure(4)).startsWith("on d: staging failed: no space left");
    assertThat(simulation.processes()).isEmpty();
  }

  @Test
  void aFileThatChangesStartsNoRank() {
    simulation
        .stallFile(1, COPY + "/in/data", ofSeconds(1))
        .at(ofMillis(1500), _ -> simulation.file("a:/work/in/data", DATA.replace('1', '2')));

    assertThat(failure(4)).isEqualTo("staging failed: '/work/in/data' has changed during the copy");
    assertThat(simulation.processes()).isEmpty();
    assertThat(simulation.progress()).endsWith("");
  }

  @Test
  void aCopyWithTheWrongHashIsRefused() {
    List<StagePart> damaged =
        List.of(
            new StagePart.File("x", 0600, 1, 0),
            new StagePart.Bytes(new byte[1]),
            new StagePart.End(0));
    simulation
        .stallFile(0, "/work/in", ofSeconds(2))
        .inject(ofSeconds(1), false, new Message.StagePiece(1, damaged, true));

    assertThat(failure(2)).contains("the copy of 'x' has the wrong hash");
    assertThat(simulation.processes()).isEmpty();
  }

  @Test
  void tooManyFilesAreRefused() {
    IntStream.range(0, StageList.MAX_ENTRIES).forEach(n -> simulation.file("a:/work/in/" + n, ""));

    assertThat(failure(1)).contains("more than 200000 files");
  }

  @ParameterizedTest
  @CsvSource({"0, /work/in/data", "0, " + COPY + "/in/data", "3, " + COPY + "/in/data"})
  void aFileThatHangsIsNamedAndASignalEndsTheJob(int node, String path) {
    simulation
        .stallFile(node, path, FOR_EVER)
        .cancelAt(ofSeconds(40), new Failure.Cancelled(Signal.INT), Signal.INT);

    assertThat(simulation.run(4, this::check).status()).isEqualTo(130);

    assertThat(simulation.notices().getFirst())
        .contains("on " + Simulation.hostName(node) + " has waited 30 s", "to stage it");
    assertThat(simulation.duration()).isLessThan(ofSeconds(45));
    assertThat(simulation.usedMemory()).isZero();
  }

  @Test
  void aRestartAfterALossInMidCopyStagesOnTheSpare() {
    List<HostEntry> hosts = List.of(HostEntry.of("a"), HostEntry.of("b"));
    simulation
        .spec(
            spec ->
                Supervision.with(
                    spec.eachApp(app -> app.hosts(hosts)), Restarts.upTo(1, List.of("c"))))
        .stallFile(1, COPY + "/in/data", ofSeconds(1))
        .loseHost(1, ofMillis(1500));

    assertThat(simulation.run(2, this::check).failure()).isEmpty();

    assertThat(simulation.processes()).extracting(SimProcess::hostName).containsExactly("a", "c");
    assertNoCopyIsLeft();
  }

  @ParameterizedTest
  @ValueSource(strings = {"worker", COPY + "/app"})
  void aSpawnedJobHasACopyOfItsOwn(String program) {
    simulation.file("a:/work/worker", "worker");
    List<String> seen = new ArrayList<>();

    JobResult result =
        simulation.run(
            1,
            rank -> {
              SimPmix pmix = new SimPmix(rank);
              if (rank.job() == 1) {
                pmix.spawn(program, 4);
                return pmix.finish();
              }
              rank.sleep(ofSeconds(5));
              String folder = rank.hostName() + ":" + rank.environment().get("CONVENE_STAGE");
              seen.add(simulation.files().getOrDefault(folder + "/worker", "none"));
              return check(rank) + pmix.finish();
            });

    assertThat(result.failure()).isEmpty();
    assertThat(seen).hasSize(4).containsOnly(program.equals("worker") ? "worker" : "none");
    assertNoCopyIsLeft();
  }

  @Test
  void howeverAJobEndsNoRankSeesAPartOfACopyAndNothingIsLeft() {
    Set<Integer> statuses = new HashSet<>();
    Seeds.each(
        12,
        seed -> {
          Random random = new Random(seed * 7919);
          int hosts = 2 + random.nextInt(4);
          int victim = 1 + random.nextInt(hosts - 1);
          Duration time = ofMillis(10 + random.nextInt(100));
          simulation = staging(new Simulation(seed).hosts(hosts, 1 + random.nextInt(3)));
          simulation.stallFile(random.nextInt(hosts), COPY + "/in/data", ofMillis(10));
          switch (Math.floorMod(seed, 4)) {
            case 0 -> simulation.loseHost(victim, time);
            case 1 -> simulation.cancelAt(time, new Failure.Cancelled(Signal.INT), Signal.INT);
            case 2 ->
                simulation.file(
                    Simulation.hostName(victim) + ":free", "" + random.nextInt(DATA.length()));
            default -> simulation.stallLink(victim, time, ofSeconds(2));
          }
          statuses.add(simulation.run(hosts, this::check).status());
          assertNoCopyIsLeft();
        });
    assertThat(statuses).isSubsetOf(0, 125, 130);
  }
}
