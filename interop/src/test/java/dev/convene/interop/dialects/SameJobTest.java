package dev.convene.interop.dialects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * A command line gives the same ranks, hosts, directories, variables and CPUs under Convene as
 * under the launcher whose dialect it is. In each line, {@code P} is a program that prints those.
 */
@Sandboxed
class SameJobTest {
  /**
   * Open MPI binds by default and Convene does not, so CPUs are compared only in lines that ask for
   * binding.
   */
  private static final Pattern BINDS =
      Pattern.compile("bind|PE=|cpu|rankfile|-rf |map-by (core|socket|package|numa)");

  private static final String AGREE = "agree";

  private static final Map<String, String> FILES =
      Map.of(
          "one/keep", "",
          "two/keep", "",
          "local", "localhost slots=3\n",
          "local.hydra", "localhost:3\n",
          "ranks", "rank 0=localhost slot=1\nrank 1=localhost slot=0:0\n",
          "hosts", "host2 slots=2\nhost3 slots=1 # small\n",
          "hosts.hydra", "host2:2\nhost3\n",
          "nodes", "host2\nhost2\nhost3\nhost3\n");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "P",
        "-n 3 P",
        "-np 2 P x y",
        "--np 1 P -n 5 --wdir x",
        "-c 2 P",
        "-N 2 P",
        "-npernode 1 P",
        "-pernode P",
        "-H localhost:3 P",
        "-host localhost,localhost P",
        "--hostfile local P",
        "-machinefile local -np 2 P",
        "--hostfile local -H localhost P",
        "--default-hostfile local P",
        "OMPI_MCA_orte_default_hostfile=local P",
        "-n 1 -wdir one P : -n 2 -wd two P x : -n 1 P",
        "-n 1 P :",
        "-n 2 --path bin probe ompi",
        "-n 1 -x A=1 -x B P",
        "-n 1 -x A= -x AB=a=b P",
        "-n 1 P : -n 1 -x A=2 P",
        "-n 1 -mca mca_base_env_list A=1;B P",
        "-n 1 -mca mpi_yield_when_idle 1 P",
        "-n 1 --gmca mpi_yield_when_idle 0 P : -n 1 P",
        "--app app",
        "-q -n 2 --bind-to none P",
        "-n 2 --bind-to core P",
        "-n 2 -bind-to socket -map-by socket P",
        "-n 2 --bind-to-core -bycore P",
        "-n 2 --use-hwthread-cpus --bind-to hwthread P",
        "-n 1 --map-by slot:PE=2 P",
        "-n 2 --cpu-set 1 --bind-to core:overload-allowed P",
        "-n 2 -rf ranks P",
        "OMPI_MCA_hwloc_base_binding_policy=core -n 2 P"
      })
  void openMpi4(String line, Sandbox sandbox) {
    compare(Mpi.OPEN_MPI_4, line, sandbox, sandbox::command);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "P",
        "-n 3 --map-by slot:OVERSUBSCRIBE P",
        "--host localhost:3 --bind-to none P",
        "--map-by ppr:2:node P",
        "PRTE_MCA_prte_default_hostfile=local --bind-to none P",
        "--prtemca prte_default_hostfile local --bind-to none P",
        "-n 1 --wdir one P : -n 1 P x",
        "-n 1 -x A=1 P : -n 1 -x B=2 P",
        "-n 1 -x A* P",
        "-n 1 --mca mpi_yield_when_idle 1 --pmixmca ptl_base_max_msg_size 32 P",
        "-n 2 --map-by core P",
        "-n 2 --map-by package --bind-to core P",
        "-n 2 --map-by numa P",
        "-n 1 --map-by node:PE=2 P",
        "-n 1 --map-by pe-list=1:ordered P",
        "-n 2 --map-by rankfile:file=ranks P"
      })
  void openMpi5(String line, Sandbox sandbox) {
    compare(Mpi.OPEN_MPI_5, line, sandbox, sandbox::command);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-l P",
        "-n 3 P x y",
        "-np 2 -prepend-rank P",
        "-n 2 -prepend-pattern %r@%h: P",
        "-ppn 2 P",
        "-n 3 -ppn 2 P",
        "-hosts localhost:2 P",
        "-f local.hydra P",
        "HYDRA_HOST_FILE=local.hydra P",
        "-l -n 1 -wdir one P : -n 2 P x : -wdir two P",
        "-genv A 1 -n 2 P",
        "-genv A=1 -env B 2 P : -env A 3 P",
        "P : -genv A 1 P",
        "-genvall -envall P",
        "-configfile config",
        "-launcher fork -usize 8 -n 2 P",
        "-l -n 3 -bind-to core P",
        "-l -n 2 -bind-to hwthread -map-by socket P",
        "-l -n 2 -bind-to core:2 P",
        "-l -n 3 -bind-to user:1,0+1 P",
        "-l -n 3 -bind-to rr P",
        "HYDRA_BINDING=core -n 2 P"
      })
  void hydra(String line, Sandbox sandbox) {
    compare(Mpi.MPICH_4, line, sandbox, sandbox::command);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      OPEN_MPI_4 | -x B -x AB -H host1,host2,host1 P
      OPEN_MPI_4 | -x B -x AB --hostfile hosts --map-by node -wdir one P
      OPEN_MPI_4 | -x B -x AB -H host1:2,host2:2 -nolocal -n 2 P
      MPICH_4    | -f hosts.hydra -n 5 P
      MPICH_4    | -f nodes -ppn 1 -n 3 P
      MPICH_4    | -hosts host2 -genvlist B -genv A 1 P : -envlist AB P : -envnone P : -envall P
      MPICH_4    | -hosts host2 -genvnone P
      """)
  void onOtherHosts(Mpi mpi, String line, Sandbox sandbox) {
    Cluster cluster = Cluster.shared();
    compare(mpi, line, sandbox, launcher -> cluster.on("host1", sandbox, launcher));
  }

  @ParameterizedTest
  @EnumSource
  void drawnLines(Launcher launcher, Sandbox sandbox) {
    compareDrawn(launcher, 12, sandbox);
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void manyDrawnLines(Launcher launcher, Sandbox sandbox) {
    compareDrawn(launcher, 200, sandbox);
  }

  /** Compares an exact dialect's dry run with what its launcher does, on described machines. */
  private static void compareDrawn(Launcher launcher, int draws, Sandbox sandbox) {
    sandbox.write("slots", "a slots=3\nb slots=5\nc\n");
    sandbox.write("counts", "a:3\nb\nc:2\n");
    sandbox.write("names", "a\na\nb\nc\n");
    Map<String, Integer> verdicts = new TreeMap<>();
    List<String> unknown = new ArrayList<>();
    for (int seed = 0; seed < draws; seed++) {
      Machine machine = List.of(Machine.values()).get(seed % Machine.values().length);
      machine.describe(sandbox);
      String line = DrawnLine.of(launcher, seed);
      Object[] words =
          Stream.of(line.split(" ", -1))
              .map(word -> word.equals("P") ? Machine.PROBE.toString() : word)
              .toArray();
      Outcome real = machine.launch(launcher, words, sandbox);
      Outcome dryRun =
          Machine.dryRun(
              sandbox,
              Stream.concat(Stream.of("--dialect", launcher.dialect()), Stream.of(words))
                  .toArray());
      List<String> theirs = real.status() == 0 ? machine.launched(real) : List.of();
      List<String> ours = machine.planned(dryRun);
      Optional<String> verdict =
          theirs.isEmpty()
              ? refusal(line, real, dryRun)
              : theirs.equals(ours)
                  ? Optional.of(AGREE)
                  : knownDifference(launcher, machine, line, theirs, ours);
      verdict.ifPresent(text -> verdicts.merge(text, 1, Integer::sum));
      if (verdict.isEmpty()) {
        unknown.add(
            "seed %d on %s: %s%n  real: %s%n  ours: %s %s"
                .formatted(seed, machine, line, theirs, ours, dryRun.stderr()));
      }
    }
    System.out.println(launcher.dialect() + ", " + draws + " drawn lines: " + verdicts);
    assertThat(unknown).isEmpty();
    assertThat(verdicts.getOrDefault(AGREE, 0)).as("%s", verdicts).isGreaterThan(draws / 3);
  }

  /** Convene may run a line that its launcher refuses, but not if the slots are too few. */
  private static Optional<String> refusal(String line, Outcome real, Outcome dryRun) {
    if (dryRun.status() == 125) {
      return Optional.of("both refuse");
    }
    boolean perPart = line.contains("ppr:") || line.contains("-N ") || line.contains("-npersocket");
    return dryRun.status() != 0 || (!perPart && real.toString().contains("not enough slots"))
        ? Optional.empty()
        : Optional.of("only the launcher refuses");
  }

  /** The differences that docs/migrating.md lists. */
  private static Optional<String> knownDifference(
      Launcher launcher, Machine machine, String line, List<String> theirs, List<String> ours) {
    if (launcher == Launcher.OPENMPI5
        && line.matches(".*(ppr:|-npersocket).* : .*")
        && theirs.size() == ours.size()) {
      return Optional.of("differ: ppr for two programs");
    }
    List<String> hosts = hostsOf(theirs);
    if (!hosts.equals(hostsOf(ours))) {
      return Optional.empty();
    } else if (launcher == Launcher.OPENMPI5 && line.matches(".*PE=.*overload.*")) {
      return Optional.of("differ: overloaded PE");
    } else if (launcher == Launcher.MPICH && line.contains("a,b,a")) {
      return Optional.of("differ: repeated host");
    }
    boolean seven = hosts.stream().anyMatch(host -> Collections.frequency(hosts, host) == 7);
    return launcher == Launcher.INTEL && (machine == Machine.HOLES || seven)
        ? Optional.of("differ: uneven domains")
        : Optional.empty();
  }

  private static List<String> hostsOf(List<String> places) {
    return places.stream().map(place -> place.split(" ", 2)[0]).toList();
  }

  private static void compare(
      Mpi mpi, String line, Sandbox sandbox, Function<Object, Command> start) {
    boolean hydra = mpi == Mpi.MPICH_4;
    Path probe = Checkout.PROGRAMS.resolve("sh/whereami");
    String program = probe + (hydra ? " hydra" : " ompi");
    FILES.forEach(sandbox::write);
    sandbox.write(
        "app", "# two programs\n-n 1 -wdir one " + program + " x\n-n 2 -x A=1 " + program + "\n");
    sandbox.write("config", "-n 1 -env A 1 " + program + " x\n# and\n-n 2 " + program + "\n");
    if (line.contains("--path")) {
      sandbox.shell("mkdir bin; ln -s $1 bin/probe").with(probe).run().expect(0);
    }
    List<String> words =
        new ArrayList<>(List.of(line.replaceAll("\\bP\\b", program).split(" ", -1)));
    Map<String, String> variables = new HashMap<>(Map.of("B", "outer", "AB", "also"));
    if (words.getFirst().matches("\\w+=.*")) {
      String[] pair = words.removeFirst().split("=", 2);
      variables.put(pair[0], pair[1]);
    }
    Command real = start.apply(mpi.tool("mpirun"));
    if (!hydra) {
      real = real.with("--allow-run-as-root").env("OMPI_MCA_rmaps_base_oversubscribe", 1);
    }
    boolean cpus = hydra || BINDS.matcher(line).find();
    List<String> theirs = ranks(real.env(variables).with(words.toArray()), cpus);

    assertThat(theirs)
        .isNotEmpty()
        .allMatch(rank -> rank.matches(".*rank \\d+/" + theirs.size() + " .*"));
    assertThat(ranks(start.apply("convene").env(variables).with(words.toArray()), cpus))
        .isEqualTo(theirs);
  }

  private static List<String> ranks(Command job, boolean cpus) {
    return job.run().expect(0).lines().stream()
        .map(line -> cpus ? line : line.replaceAll(" cpus .*", ""))
        .sorted()
        .toList();
  }
}
