package dev.convene.runtime.plan.placement;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Binding;
import dev.convene.runtime.job.CpuSet;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Level;
import dev.convene.runtime.plan.pinning.Pinning;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Pinning on hosts of any shape, such as a cpuset or a busy pool leaves. */
class PinningBinderTest {
  private static final List<String> DOMAINS =
      List.of("auto", "auto:platform", "core", "numa", "socket", "cache2", "1", "3", "3:platform");
  private static final List<String> LISTS =
      List.of("all:map=spread", "map=bunch", "allsocks:map=scatter", "all:grain=3,shift=third");

  @Test
  void everyRankGetsCpusOfItsHostAndSharesNoneWhileThereAreEnough() throws JobException {
    SplittableRandom random = new SplittableRandom(1);
    for (int round = 0; round < 300; round++) {
      Topology host = host(random);
      int cpus = Cells.size(host.all());
      int ranks = 1 + random.nextInt(cpus + 2);
      for (String order : List.of("bunch", "compact", "spread", "scatter", "range")) {
        for (String domain : DOMAINS) {
          int room =
              switch (domain) {
                case "core" -> host.parts(Level.CORE).size();
                case "cache2" -> host.parts(Level.L2CACHE).size();
                case "numa" -> host.parts(Level.NUMA).size();
                case "socket" -> host.parts(Level.PACKAGE).size();
                case "3", "3:platform" -> cpus / 3;
                default -> cpus;
              };
          check(host, ranks, Map.of(Pinning.DOMAIN, domain, Pinning.ORDER, order), ranks <= room);
        }
      }
      for (String list : LISTS) {
        check(host, ranks, Map.of(Pinning.LIST, list), list.startsWith("all:") && ranks <= cpus);
      }
    }
  }

  @Test
  void eachHostFollowsTheSameVariablesInItsOwnWay() throws JobException {
    Map<String, String> sockets = Map.of(Pinning.DOMAIN, "socket");
    Topology two = Topology.of(Map.of(Level.PACKAGE, parts(4, 8)), range(0, 8), 8);
    Topology one = Topology.of(Map.of(), range(0, 2), 2);
    assertThat(bind(two, 2, sockets)).containsExactly(range(0, 4), range(4, 8));
    assertThat(bind(one, 2, sockets)).containsExactly(range(0, 2), range(0, 2));

    Map<String, String> list = Map.of(Pinning.LIST, "5,1");
    assertThat(bind(two, 2, list)).containsExactly(range(5, 6), range(1, 2));
    assertThat(bind(one, 2, list)).containsExactly(range(1, 2), range(1, 2));
    assertThat(binder(two, list).warning("a")).isEmpty();
    assertThat(binder(one, list).warning("b"))
        .contains(
            "I_MPI_PIN_PROCESSOR_LIST: CPUs 5 are passed over on b, where the job may use CPUs 0-1");
  }

  @Test
  void anExclusionThatLeavesNoCpuIsPassedOver() throws JobException {
    Topology host = Topology.of(Map.of(), range(0, 2), 2);
    Map<String, String> variables = Map.of(Pinning.EXCLUDED, "0-7");
    assertThat(bind(host, 2, variables)).containsExactly(range(0, 1), range(1, 2));
    assertThat(binder(host, variables).warning("a").orElseThrow()).contains("leaves no CPU on a");
  }

  private static void check(Topology host, int ranks, Map<String, String> variables, boolean apart)
      throws JobException {
    List<CpuSet> bound = bind(host, ranks, variables);
    String what = ranks + " ranks, " + variables + " on " + host;
    assertThat(bound).as(what).hasSize(ranks).doesNotContain(CpuSet.NONE);
    CpuSet used = CpuSet.union(bound);
    assertThat(used.and(host.all())).as(what).isEqualTo(used);
    if (apart) {
      assertThat(bound.stream().mapToInt(Cells::size).sum()).as(what).isEqualTo(Cells.size(used));
    }
  }

  private static Topology host(SplittableRandom random) {
    int core = 1 + random.nextInt(2);
    int cache = core * (1 + random.nextInt(2));
    int numa = cache * (1 + random.nextInt(3));
    int socket = numa * (1 + random.nextInt(2));
    int all = socket * (1 + random.nextInt(3));
    List<Integer> allowed = new ArrayList<>(range(0, all).toList());
    for (int holes = random.nextInt(all); holes > 0; holes--) {
      allowed.remove(/* index */ random.nextInt(allowed.size()));
    }
    return Topology.of(
        Map.of(
            Level.CORE, parts(core, all),
            Level.L2CACHE, parts(cache, all),
            Level.NUMA, parts(numa, all),
            Level.PACKAGE, parts(socket, all)),
        CpuSet.of(allowed),
        all);
  }

  private static PinningBinder binder(Topology host, Map<String, String> variables)
      throws JobException {
    return new PinningBinder(new Binding.Pinned(variables), host, host.all());
  }

  private static List<CpuSet> bind(Topology host, int ranks, Map<String, String> variables)
      throws JobException {
    return binder(host, variables).bind(ranks);
  }

  private static List<CpuSet> parts(int size, int all) {
    return IntStream.range(0, all / size).mapToObj(i -> range(i * size, (i + 1) * size)).toList();
  }

  private static CpuSet range(int first, int end) {
    return CpuSet.of(IntStream.range(first, end).boxed().toList());
  }
}
