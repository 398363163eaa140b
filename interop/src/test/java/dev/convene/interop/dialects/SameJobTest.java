package dev.convene.interop.dialects;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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
