package dev.convene.interop.dialects;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.IntUnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Intel MPI's variables, beside Intel's mpiexec. That has two implementations of pinning. Its
 * default one reads a machine from HWLOC_XMLFILE, but drops a list's order and knows few forms. Its
 * older one, under I_MPI_HYDRA_TOPOLIB=hwloc, reads a machine from I_MPI_INFO_SET variables.
 */
@Sandboxed
class IntelPinningTest {
  private static final String CPUS =
      "echo $PMI_RANK $(sed -n 's/^Cpus_allowed_list://p' /proc/self/status)";
  private static final Pattern PLANNED = Pattern.compile("\"cpus\":\\[([\\d,]*)]");
  private static final int CORES = 12;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      I_MPI_PIN=1                            | 1 3 5 7 14 25
      ORDER=compact                          | 3 7 14
      ORDER=spread                           | 3 7 14
      ORDER=scatter                          | 3 7 14
      CELL=core                              | 3 14
      CELL=unit                              | 5
      DOMAIN=auto:compact                    | 5
      DOMAIN=auto:scatter                    | 5
      DOMAIN=node                            | 2
      DOMAIN=socket                          | 1 3
      DOMAIN=sock CELL=core                  | 2
      DOMAIN=numa                            | 2 5
      DOMAIN=numa ORDER=compact              | 2
      DOMAIN=cache3                          | 3
      DOMAIN=cache2                          | 4
      DOMAIN=cache1 ORDER=compact            | 4
      DOMAIN=core                            | 3 4 7 13
      DOMAIN=core ORDER=compact              | 3
      DOMAIN=core ORDER=spread               | 6
      DOMAIN=core ORDER=scatter              | 6
      DOMAIN=core CELL=core                  | 4
      DOMAIN=1                               | 4 14
      DOMAIN=4                               | 3 7
      DOMAIN=2 ORDER=spread                  | 3
      DOMAIN=2 ORDER=scatter                 | 6
      DOMAIN=2 CELL=core                     | 3
      DOMAIN=omp OMP_NUM_THREADS=4           | 2
      DOMAIN=omp:compact OMP_NUM_THREADS=4   | 2
      DOMAIN=omp:scatter OMP_NUM_THREADS=2   | 4
      DOMAIN=[0x3,0xf0]                      | 2
      PROCESSOR_LIST=2,4-6                   | 4
      PROCESSOR_EXCLUDE_LIST=0,12            | 2
      PROCESSOR_EXCLUDE_LIST=0,12 DOMAIN=core | 2
      """)
  void asIntelsDefault(String variables, String sizes, Sandbox sandbox) {
    describe(sandbox);
    compare(intel(sandbox).env("HWLOC_XMLFILE", sandbox.file("t.xml")), variables, sizes, sandbox);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      DOMAIN=[3,f0,100]                                    | 4
      DOMAIN=socket PROCESSOR_LIST=1,3                     | 2
      DOMAIN=1 ORDER=range                                 | 4
      PROCESSOR_LIST=3,1,8-9                               | 5
      PROCESSOR_LIST=7-5,7                                 | 4
      PROCESSOR_LIST=0,-1,2                                | 3
      PROCESSOR_LIST=all                                   | 4
      PROCESSOR_LIST=allcores                              | 13
      PROCESSOR_LIST=allsocks                              | 3
      PROCESSOR_LIST=all:map=scatter                       | 14
      PROCESSOR_LIST=map=scatter                           | 5
      PROCESSOR_LIST=allcores:map=bunch                    | 5
      PROCESSOR_LIST=allcores:map=spread                   | 4
      PROCESSOR_LIST=all:shift=5                           | 8
      PROCESSOR_LIST=allcores:grain=2,shift=3,offset=0     | 8
      PROCESSOR_LIST=all:grain=2,shift=2,preoffset=1,postoffset=3 | 8
      PROCESSOR_LIST=all:grain=core,shift=socket           | 8
      PROCESSOR_LIST=all:grain=fine,offset=cache3          | 2
      PROCESSOR_LIST=allcores:shift=half                   | 5
      PROCESSOR_LIST=allcores:shift=third                  | 5
      """)
  @Tag("long")
  void asIntelsOlderImplementation(String variables, String sizes, Sandbox sandbox) {
    describe(sandbox);
    Map<String, String> machine = new HashMap<>();
    machine.put("I_MPI_INFO_SET_NCPU", "" + 2 * CORES);
    machine.put("I_MPI_INFO_SET_CPU_ID", eachCpu(cpu -> cpu));
    machine.put("I_MPI_INFO_SET_APIC_ID", eachCpu(cpu -> cpu % CORES * 2 + cpu / CORES));
    Map.of("CORE", 1, "CACHE1", 1, "CACHE2", 1, "CACHE3", 3, "NUMA", 3, "SOCKET", 6)
        .forEach(
            (part, cores) ->
                machine.put("I_MPI_INFO_SET_" + part + "_ID", eachCpu(cpu -> cpu % CORES / cores)));
    Command older = older(sandbox).env("I_MPI_PIN_RESPECT_CPUSET", 0).env(machine);
    compare(older, variables, sizes, sandbox);
  }

  /** Intel's launcher does not follow its manual here, so the values come from the manual. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      DOMAIN=2:platform ORDER=compact | 0,1 2,3
      PROCESSOR_LIST=map=bunch        | 0 6
      DOMAIN=cache                    | 0,1,2,12,13,14 6,7,8,18,19,20
      DOMAIN=numa ORDER=scatter       | 0,1,2,12,13,14 6,7,8,18,19,20
      """)
  void asIntelsManual(String variables, String cpus, Sandbox sandbox) {
    describe(sandbox);
    assertThat(String.join(" ", plan(sandbox, variables(variables), "2"))).isEqualTo(cpus);
  }

  @ParameterizedTest
  @ValueSource(strings = {"PROCESSOR_LIST=1,0", "DOMAIN=socket", "DOMAIN=1", "I_MPI_PIN=off"})
  void realRanks(String variables, Sandbox sandbox) {
    Outcome theirs = older(sandbox).env(variables(variables)).with("-n", 2).script(CPUS).run();
    Outcome ours = sandbox.convene("-n 2").env(variables(variables)).script(CPUS).run().expect(0);
    assertThat(ours.lines())
        .hasSize(2)
        .containsExactlyInAnyOrderElementsOf(theirs.expect(0).lines());
    assertThat(ours.stderr()).isEmpty();
  }

  @Test
  void intelsLibrarySeesTheBindingAndKeepsIt(Sandbox sandbox) {
    Outcome job =
        withIntelsLibrary(sandbox.convene("-n 2 --report-bindings"))
            .env("I_MPI_PIN_PROCESSOR_LIST", "1,0")
            .env("I_MPI_DEBUG", 4)
            .with(Mpi.MPICH_5.compile("hello"))
            .run()
            .expect(0);
    assertThat(job.stdout())
        .containsPattern(": 0 +\\d+ +\\S+ +\\{1}")
        .containsPattern(": 1 +\\d+ +\\S+ +\\{0}");
    assertThat(job.stderr())
        .contains(Host.rank(0) + " is bound to CPUs 1 ", Host.rank(1) + " is bound to CPUs 0 ");
  }

  @Test
  void aCpuThatTheHostLacksIsPassedOver(Sandbox sandbox) {
    Command convene = sandbox.convene("-n 2").env("I_MPI_PIN_PROCESSOR_LIST", "8000,1");
    Outcome job = convene.script(CPUS).run().expect(0);
    assertThat(job.lines()).containsExactlyInAnyOrder("0 1", "1 1");
    assertThat(job.notices()).singleElement().asString().contains("CPUs 8000 are passed over");
    assertThat(convene.with("--dry-run", "true").run().expect(0).notices())
        .isEqualTo(job.notices());
  }

  @Test
  void theJobsOfABatchArePinnedApartAndRunTogether(Sandbox sandbox) {
    // Each job ends only once the other has started.
    String line =
        "-n 1 sh -c 'touch %s; until [ -e %s ]; do sleep 0.05; done; grep Cpus_allowed_list /proc/self/status'\n";
    sandbox.write("jobs", line.formatted("a", "b") + line.formatted("b", "a"));
    Outcome batch =
        sandbox
            .convene("batch jobs")
            .env("I_MPI_PIN", 1)
            .env("I_MPI_HYDRA_PMI_CONNECT", "alltoall")
            .run()
            .expect(0);
    assertThat(batch.lines().stream().map(text -> text.substring(text.indexOf("Cpus"))))
        .hasSize(2)
        .doesNotHaveDuplicates();
    assertThat(batch.stderr()).containsOnlyOnce("I_MPI_HYDRA_PMI_CONNECT is ignored");
  }

  @ParameterizedTest
  @ValueSource(strings = {"libpmi.so.0", "libpmi2.so.0"})
  void slurmsPmiLibraryIsNotLoaded(String library, Sandbox sandbox) {
    Outcome job =
        withIntelsLibrary(sandbox.convene("-n 2"))
            .env("I_MPI_PMI_LIBRARY", Peers.debian("/usr/lib/x86_64-linux-gnu/" + library))
            .with(Mpi.MPICH_5.compile("hello"))
            .run()
            .expect(0);
    Host.assertHellos(job, 2);
    assertThat(job.notices()).singleElement().asString().contains("I_MPI_PMI_LIBRARY is ignored");
  }

  @ParameterizedTest
  @ValueSource(strings = {"I_MPI_HYDRA_IFACE", "HYDRA_IFACE"})
  void anInterfaceThatTheOnlyHostLacks(String variable, Sandbox sandbox) {
    Command convene = withIntelsLibrary(sandbox.convene("-n 2"));
    Path hello = Mpi.MPICH_5.compile("hello");
    Outcome job = convene.env(variable, "ib9").with(hello).run().expect(0);
    Host.assertHellos(job, 2);
    assertThat(job.notices())
        .singleElement()
        .asString()
        .contains(variable + " is ignored", "'ib9'");
    assertThat(convene.with("-iface", "ib9", hello).run().expect(125).stderr())
        .contains("fits no interface");
  }

  private static void compare(Command intel, String words, String sizes, Sandbox sandbox) {
    Map<String, String> variables = variables(words);
    for (String size : sizes.split(" ", -1)) {
      Outcome real =
          intel.env(variables).with("-n", size).script("echo $PMI_RANK $I_MPI_PIN_INFO").run();
      Map<Integer, String> theirs = new TreeMap<>();
      for (String line : real.expect(0).lines()) {
        String[] fields = line.replace("x", "").split("[ ,]", -1);
        theirs.put(
            Integer.parseInt(fields[0]),
            Stream.of(fields)
                .skip(1)
                .filter(cpu -> !cpu.isEmpty())
                .map(Integer::parseInt)
                .sorted()
                .map(String::valueOf)
                .collect(joining(",")));
      }
      assertThat(plan(sandbox, variables, size))
          .as("%s ranks", size)
          .hasSize(Integer.parseInt(size))
          .containsExactlyElementsOf(theirs.values());
    }
  }

  private static List<String> plan(Sandbox sandbox, Map<String, String> variables, String size) {
    Command dryRun = sandbox.convene("--dry-run --json --topology t.xml -n " + size + " true");
    return PLANNED
        .matcher(dryRun.env(variables).run().expect(0).stdout())
        .results()
        .map(rank -> rank.group(1))
        .toList();
  }

  /** Two packages of two NUMA nodes of three cores, with threads numbered as Linux does on x86. */
  private static void describe(Sandbox sandbox) {
    String numbers = eachCpu(index -> index / 2 + index % 2 * CORES);
    sandbox
        .command(Mpi.OPEN_MPI_5.tool("lstopo-no-graphics"), "--input")
        .with("pack:2 numa:2 l3:1 l2:3 l1:1 core:1 pu:2(indexes=" + numbers + ")", "t.xml")
        .run()
        .expect(0);
  }

  private static String eachCpu(IntUnaryOperator value) {
    return IntStream.range(0, 2 * CORES).map(value).mapToObj(String::valueOf).collect(joining(","));
  }

  private static Map<String, String> variables(String words) {
    Map<String, String> variables = new HashMap<>();
    for (String word : words.split(" ", -1)) {
      String[] pair = word.split("=", 2);
      boolean whole = word.startsWith("I_MPI") || word.startsWith("OMP");
      variables.put(whole ? pair[0] : "I_MPI_PIN_" + pair[0], pair[1]);
    }
    return variables;
  }

  private static Command intel(Sandbox sandbox) {
    Path launcher = Peers.conda("intel/bin/mpiexec");
    return sandbox
        .command(launcher, "-iface", "lo")
        .env("PATH", launcher.getParent() + ":/usr/bin:/bin");
  }

  private static Command older(Sandbox sandbox) {
    return intel(sandbox).env("I_MPI_HYDRA_TOPOLIB", "hwloc");
  }

  /** Intel's runtime comes without headers, but has the ABI of MPICH. */
  private static Command withIntelsLibrary(Command convene) {
    Path libraries = Peers.conda("intel/lib");
    return convene
        .env("LD_LIBRARY_PATH", libraries)
        .env("FI_PROVIDER_PATH", libraries)
        .env("I_MPI_FABRICS", "shm");
  }
}
