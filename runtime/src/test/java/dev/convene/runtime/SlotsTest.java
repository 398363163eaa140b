package dev.convene.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobResult;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.LayoutBuilder;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.sim.Seeds;
import dev.convene.runtime.sim.SimProcess;
import dev.convene.runtime.sim.Simulation;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** How the jobs of one pool share its slots. Each simulated host has four cores. */
class SlotsTest {
  private final Simulation simulation = new Simulation();
  private final Map<Integer, Long> startedAt = new TreeMap<>();
  private final Set<SimProcess> running = new HashSet<>();

  /** A job whose ranks run for so many seconds. */
  private static JobSpec job(int ranks, int seconds) {
    return JobSpec.of("app")
        .ranks(ranks)
        .eachApp(app -> app.environment(Environment.inheriting(Map.of("SECONDS", "" + seconds))));
  }

  private static JobSpec withLayout(JobSpec spec, Consumer<LayoutBuilder> words) {
    LayoutBuilder builder = new LayoutBuilder();
    words.accept(builder);
    return spec.layout(builder.build());
  }

  /** Runs a first job of so many ranks for 10 s, and the others beside it. */
  private JobResult run(int ranks, int mostOnAHost) {
    return simulation.run(
        ranks,
        process -> {
          startedAt.putIfAbsent(process.job(), process.now().toSeconds());
          List<SimProcess> neighbours =
              running.stream()
                  .filter(other -> other.hostName().equals(process.hostName()))
                  .toList();
          assertThat(neighbours)
              .hasSizeLessThan(mostOnAHost)
              .noneMatch(
                  other -> other.job() != process.job() && other.cpus().intersects(process.cpus()));
          running.add(process);
          try {
            process.sleep(
                Duration.ofSeconds(
                    Integer.parseInt(process.environment().getOrDefault("SECONDS", "10"))));
          } finally {
            running.remove(process);
          }
          return 0;
        });
  }

  @Test
  void smallJobsFillAGapButCannotStarveALargeOne() {
    simulation.also(Duration.ofSeconds(1), job(4, 1));
    IntStream.range(0, 40).forEach(i -> simulation.also(Duration.ofSeconds(2), job(1, 3)));
    run(2, 4);
    assertThat(startedAt.get(3)).as("the first small one").isEqualTo(2);
    assertThat(startedAt.get(2)).as("the large one").isBetween(10L, 15L);
    assertThat(List.copyOf(startedAt.values()).subList(2, 42)).isSorted();
    assertThat(simulation.otherResults()).allMatch(result -> result.status() == 0);
  }

  @Test
  void aJobThatCanNeverFitIsRefusedUnlessItMayOversubscribe() {
    simulation
        .also(Duration.ofSeconds(1), job(5, 1))
        .also(Duration.ofSeconds(2), withLayout(job(5, 1), words -> words.oversubscribe(true)));
    run(1, 5);
    assertThat(simulation.otherResults().getFirst().failure().orElseThrow().message())
        .contains("5 ranks do not fit the 4 slots", "--oversubscribe");
    assertThat(startedAt).containsExactly(Map.entry(1, 0L), Map.entry(3, 10L));
  }

  @Test
  void boundJobsNeverShareACore() {
    Seeds.each(
        50,
        seed -> {
          SplittableRandom random = new SplittableRandom(seed);
          SlotsTest pool = new SlotsTest();
          pool.simulation.hosts(2, 2);
          for (int i = 0; i < 20; i++) {
            JobSpec spec = job(1 + random.nextInt(2), 1 + random.nextInt(5));
            pool.simulation.also(
                Duration.ofSeconds(random.nextInt(10)), spec.layout(randomBinding(random)));
          }
          pool.run(1, 4);
          assertThat(pool.simulation.otherResults()).allMatch(result -> result.status() == 0);
        });
  }

  @Test
  void aPinnedJobWaitsForWholeDomainsAndForTheCpusThatItNames() {
    simulation
        .spec(spec -> pinned(spec, "map=0"))
        .also(Duration.ofSeconds(1), pinned(job(1, 1), "domain=3"))
        .also(Duration.ofSeconds(3), pinned(job(1, 1), "map=2"))
        .also(Duration.ofSeconds(5), pinned(job(2, 1), "domain=2"))
        .also(Duration.ofSeconds(6), pinned(job(1, 1), "map=0"));
    run(1, 4);
    assertThat(startedAt.values()).containsExactly(0L, 1L, 3L, 10L, 11L);
    assertThat(simulation.processes())
        .extracting(process -> process.cpus().toString())
        .containsExactlyInAnyOrder("0", "1-3", "2", "0-1", "2-3", "0");
    assertThat(simulation.notices()).isEmpty();
  }

  @Test
  void ofManyHostsThatLackAPinnedCpuOneSaysSo() {
    simulation.hosts(3, 2).spec(spec -> pinned(spec, "map=9,1"));
    assertThat(run(12, 4).status()).isZero();
    assertThat(simulation.processes())
        .extracting(process -> process.cpus().toString())
        .hasSize(12)
        .containsOnly("1");
    assertThat(simulation.notices()).singleElement().asString().contains("CPUs 9 are passed over");
  }

  @Test
  void aLostHostFailsOnlyTheJobsOnIt() {
    simulation
        .hosts(2, 2)
        .also(Duration.ofSeconds(1), job(4, 5))
        .also(Duration.ofSeconds(2), job(4, 1))
        .also(Duration.ofSeconds(2), job(8, 1))
        .loseHost(1, Duration.ofSeconds(3));
    assertThat(run(4, 4).status()).isZero();
    assertThat(
            simulation.otherResults().stream()
                .map(result -> result.failure().map(Failure::message).orElse("passed")))
        .satisfiesExactly(
            message -> assertThat(message).contains("8 ranks do not fit the 4 slots of a"),
            message -> assertThat(message).isEqualTo("lost host b"),
            message -> assertThat(message).isEqualTo("passed"));
  }

  @Test
  void aLongWaitIsToldAndDoesNotCountAgainstTheTimeLimit() {
    Patience brief =
        new Patience(Optional.of(Duration.ofSeconds(3)), Duration.ZERO, Duration.ofSeconds(5));
    simulation.also(Duration.ofSeconds(1), job(1, 2).patience(brief));
    run(4, 4);
    assertThat(simulation.otherResults().getFirst().status()).isZero();
    assertThat(simulation.notices())
        .singleElement()
        .asString()
        .startsWith("the job has waited 5 s for free slots");
  }

  private static JobSpec pinned(JobSpec spec, String how) {
    try {
      return spec.layout(new LayoutBuilder().bindTo(how).build());
    } catch (JobException e) {
      throw new AssertionError(e);
    }
  }

  private static Layout randomBinding(SplittableRandom random) {
    try {
      LayoutBuilder builder = new LayoutBuilder();
      return switch (random.nextInt(8)) {
        case 0 -> builder.bindTo("core").build();
        case 1 -> builder.bindTo("package").build();
        case 2 -> builder.mapBy("slot:PE=2").build();
        case 3 -> builder.cpus("1-2").bindTo("core").build();
        case 4 -> builder.bindTo("domain=2").build();
        case 5 -> builder.bindTo("map=3,1").build();
        case 6 -> builder.bindTo("map=scatter").build();
        default -> builder.build();
      };
    } catch (JobException e) {
      throw new AssertionError(e);
    }
  }
}
