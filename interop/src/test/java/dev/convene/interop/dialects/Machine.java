package dev.convene.interop.dialects;

import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Host;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Sandbox;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A machine that exists only as hwloc's description, in the sandbox's file {@code t.xml}. */
enum Machine {
  /** Two packages of two NUMA domains, with a core's threads numbered as Linux does on x86. */
  SMT("pack:2 numa:2 l3:1 l2:2 core:1 pu:2(indexes=0,8,1,9,2,10,3,11,4,12,5,13,6,14,7,15)", 16, 16),
  /** Its CPUs alternate between the packages, and pairs of cores share a cache. */
  ALTERNATING("pack:2 numa:1 l3:1 l2:2 core:2 pu:1(indexes=0,2,4,6,1,3,5,7)", 8, 8),
  /** Packages of four and three cores, with holes in the numbering. */
  HOLES("pack:2 numa:1 l3:1 l2:5 core:1 pu:2", 14, 20, "--restrict", "0xcf3cf");

  /** The program that tells a rank's place under {@link #launch}. */
  static final Path PROBE = Checkout.PROGRAMS.resolve("sh/described-rank");

  private static final Pattern PLANNED =
      Pattern.compile("\"host\":\"([^\"]*)\",\"app\":\\d+,\"cpus\":\\[([\\d,]*)]");

  /** The network has no way out. Open MPI 5 needs an interface besides loopback. */
  private static final String ISOLATE =
      """
      set -e
      ip link set lo up
      ip link add near type veth peer name far
      ip address add 10.9.9.1/24 dev near
      ip link set near up
      ip link set far up
      printf '127.0.0.1 localhost own\\n127.0.0.2 a\\n127.0.0.3 b\\n127.0.0.4 c\\n' >etc-hosts
      mount --bind etc-hosts /etc/hosts
      hostname own
      DESCRIBED_BINDINGS=$(mktemp -d)
      export DESCRIBED_BINDINGS TMPDIR=$DESCRIBED_BINDINGS
      exec timeout -k 5 20 env "$@"
      """;

  private final String shape;
  private final int cpus;
  private final int numbers;
  private final String restriction;

  /** Its CPUs have numbers below {@code numbers}. */
  Machine(String shape, int cpus, int numbers, String... restriction) {
    this.shape = shape;
    this.cpus = cpus;
    this.numbers = numbers;
    this.restriction = String.join(" ", restriction);
  }

  void describe(Sandbox sandbox) {
    sandbox
        .shell("\"$1\" -f --input \"$2\" $3 t.xml")
        .with(Mpi.OPEN_MPI_5.tool("lstopo-no-graphics"), shape, restriction)
        .run()
        .expect(0);
  }

  /**
   * Runs a real launcher on hosts of this kind: own, a, b and c. Its daemons and ranks run here,
   * each under its host's name, and bindings are recorded in place of being made.
   */
  Outcome launch(Launcher launcher, Object[] words, Sandbox sandbox) {
    return Host.unshare(sandbox, "--net", "--uts", "--mount")
        .script(ISOLATE)
        .with("LD_PRELOAD=" + Programs.c("described_cpus", List.of("-shared", "-fPIC")))
        .with("HWLOC_XMLFILE=" + sandbox.file("t.xml"), "HWLOC_THISSYSTEM=1")
        .with("DESCRIBED_CPUS=" + numbers)
        .with(launcher.words())
        .with(launcher.through(Checkout.PROGRAMS.resolve("sh/described-ssh")))
        .with(words)
        .run();
  }

  /** The host and CPUs of each rank that ran {@link #PROBE}, in the form of {@link #planned}. */
  List<String> launched(Outcome job) {
    Map<Integer, String> ranks = new TreeMap<>();
    for (String line : job.lines()) {
      if (line.startsWith("@ ")) {
        String[] words = line.split(" ", -1);
        String host = words[2].equals("own") ? Host.NAME : words[2];
        ranks.put(Integer.valueOf(words[1]), place(host, words[3].replaceAll(",$", "")));
      }
    }
    return List.copyOf(ranks.values());
  }

  /** As {@link #plannedCpus}, but a rank that is bound to all CPUs counts as one that is not. */
  List<String> planned(Outcome dryRun) {
    return plannedCpus(dryRun).stream()
        .map(rank -> rank.split(" ", 2))
        .map(rank -> place(rank[0], rank[1]))
        .toList();
  }

  static Outcome dryRun(Sandbox sandbox, Object... words) {
    return sandbox.convene("--dry-run --json --topology t.xml").with(words).run();
  }

  /** The host and CPUs of each rank of a dry run. */
  static List<String> plannedCpus(Outcome dryRun) {
    return PLANNED
        .matcher(dryRun.stdout())
        .results()
        .map(rank -> rank.group(1) + " " + rank.group(2))
        .toList();
  }

  private String place(String host, String list) {
    return host + " " + (Stream.of(list.split(",", -1)).count() == cpus ? "" : list);
  }
}
