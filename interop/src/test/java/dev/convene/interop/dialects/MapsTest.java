package dev.convene.interop.dialects;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** On synthetic topologies, a dry run gives the hosts and CPUs that prterun and Hydra give. */
@Sandboxed
class MapsTest {
  private static final Pattern MAPPED =
      Pattern.compile(
          "Data for node: (\\S+)|Process rank: (\\d+) Bound: (?:.*(core|hwt):L?([\\d,-]+))?");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      SMT         | --map-by core
      SMT         | -n 5 --map-by hwthread
      SMT         | -n 5 --map-by package
      SMT         | -n 5 --map-by package --bind-to core
      SMT         | -n 5 --map-by package --bind-to core --rank-by slot
      SMT         | -n 5 --map-by package --bind-to numa
      SMT         | -n 5 --map-by package:hwtcpus --bind-to hwthread
      SMT         | -n 6 --map-by numa --bind-to core
      SMT         | -n 4 --bind-to package
      SMT         | -n 2 --map-by slot:PE=3
      SMT         | -n 4 --map-by slot:PE=3:hwtcpus
      SMT         | --map-by ppr:2:package:PE=2
      SMT         | --map-by ppr:2:package --bind-to core --rank-by slot
      SMT         | --map-by ppr:2:package --bind-to core --rank-by span
      SMT         | -n 3 --map-by pe-list=1,3,5:ordered
      SMT         | -n 10 --map-by core:oversubscribe
      SMT         | -n 10 --map-by package:oversubscribe --bind-to core:overload-allowed
      SMT         | -H a:4,b:4 -n 6 --map-by package:span --bind-to core
      SMT         | -H a:4,b:4 -n 8 --map-by package --rank-by node --bind-to core
      SMT         | -H a:4,b:2,c:1 -n 6 --map-by node --bind-to core
      SMT         | -H a:4,b:2,c:1 -n 11 --map-by slot:oversubscribe --bind-to none
      SMT         | -H a:8,b:8 -n 6 --map-by slot:PE=2
      SMT         | --hostfile hosts --map-by node --bind-to none -n 1 true : -n 3
      SMT         | --map-by seq:file=hosts --bind-to none
      SMT         | --hostfile hosts --map-by rankfile:file=ranks
      ALTERNATING | --map-by core
      ALTERNATING | -n 3 --map-by l2cache
      ALTERNATING | -n 3 --map-by L3 --bind-to core
      ALTERNATING | --map-by package:PE=2
      ALTERNATING | -H a:4,b:4 --map-by ppr:1:package
      ALTERNATING | --hostfile hosts --map-by rankfile:file=ranks
      HOLES       | --map-by core
      HOLES       | --map-by package --bind-to core
      HOLES       | -n 7 --map-by hwthread
      HOLES       | -n 3 --map-by slot:PE=2
      HOLES       | --map-by ppr:1:numa
      """)
  @Tag("long")
  void prterun(Machine machine, String line, Sandbox sandbox) {
    machine.describe(sandbox);
    sandbox.write("hosts", "a slots=2\nb slots=3\nc\n");
    sandbox.write("ranks", "rank 0=a slot=1:0-2\nrank 1=b slot=0:0,1\nrank 2=+n2 slot=1-2\n");
    Object[] words = (line + " true").split(" ", -1);
    Outcome real =
        offline(sandbox)
            .with(
                Mpi.OPEN_MPI_5.tool("prterun"),
                "--allow-run-as-root",
                "--prtemca",
                "plm_ssh_agent",
                "false")
            .with(
                "--prtemca",
                "hwloc_use_topo_file",
                "t.xml",
                "--runtime-options",
                "donotlaunch",
                "--display",
                "map")
            .with(words)
            .run();

    Map<Integer, String> theirs = new TreeMap<>();
    String host = "";
    for (Matcher found = MAPPED.matcher(real.stdout()); found.find(); ) {
      if (found.group(1) != null) {
        host = found.group(1);
      } else {
        theirs.put(
            Integer.valueOf(found.group(2)),
            host
                + " "
                + (found.group(3) == null
                    ? ""
                    : cpus(
                        found.group(3).equals("core") && machine != Machine.ALTERNATING,
                        found.group(4),
                        sandbox)));
      }
    }
    assertThat(theirs).as("%s", real).isNotEmpty();
    assertThat(plan(sandbox, words)).containsExactlyElementsOf(theirs.values());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      SMT         | -bind-to socket
      SMT         | -bind-to hwthread
      SMT         | -bind-to core:3
      SMT         | -bind-to core -map-by numa
      SMT         | -bind-to core:2 -map-by socket
      SMT         | -bind-to hwthread -map-by socket
      SMT         | -bind-to core -map-by core:2
      ALTERNATING | -bind-to core -map-by socket
      ALTERNATING | -bind-to l2cache
      ALTERNATING | -bind-to rr
      """)
  void hydra(Machine machine, String line, Sandbox sandbox) {
    machine.describe(sandbox);
    Object[] words = ("-l -n 5 " + line + " true").split(" ", -1);
    Outcome real =
        sandbox
            .command(Mpi.MPICH_4.tool("mpirun"))
            .with(words)
            .env("HWLOC_XMLFILE", "t.xml")
            .env("HYDRA_TOPO_DEBUG", 1)
            .run()
            .expect(0);

    Map<String, String> theirs = new TreeMap<>();
    for (Matcher found = Pattern.compile("process (\\d) binding: ([01]+)").matcher(real.stdout());
        found.find(); ) {
      String mask = found.group(2);
      theirs.put(
          found.group(1),
          Host.NAME
              + " "
              + spell(IntStream.range(0, mask.length()).filter(cpu -> mask.charAt(cpu) == '1')));
    }
    assertThat(plan(sandbox, words)).hasSize(5).containsExactlyElementsOf(theirs.values());
  }

  /** A command with no network, so that the invented host names are not even resolved. */
  private static Command offline(Sandbox sandbox) {
    return Host.unshare(sandbox, "--net").script("ip link set lo up && exec \"$@\"");
  }

  private static List<String> plan(Sandbox sandbox, Object[] words) {
    return Machine.plannedCpus(Machine.dryRun(sandbox, words).expect(0));
  }

  /** prterun prints logical numbers for cores that have threads, and otherwise those of CPUs. */
  private static String cpus(boolean cores, String list, Sandbox sandbox) {
    Object[] parts =
        Stream.of(list.split(",", -1))
            .flatMap(
                range -> {
                  String[] ends = range.split("-", 2);
                  return IntStream.rangeClosed(
                          Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1]))
                      .boxed();
                })
            .map(number -> (cores ? "core:" : "pu:") + number)
            .toArray();
    String cpus =
        sandbox
            .command(
                Mpi.OPEN_MPI_5.tool("hwloc-calc"),
                "-i",
                "t.xml",
                cores ? "--li" : "--pi",
                "--po",
                "-I",
                "pu")
            .with(parts)
            .run()
            .expect(0)
            .stdout();
    return spell(Stream.of(cpus.strip().split(",", -1)).mapToInt(Integer::parseInt));
  }

  private static String spell(IntStream cpus) {
    return cpus.sorted().mapToObj(String::valueOf).collect(joining(","));
  }
}
