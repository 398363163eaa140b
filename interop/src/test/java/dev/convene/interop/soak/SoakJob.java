package dev.convene.interop.soak;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cgroup;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Programs;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One job of the soak test: its injected fault, and the assertions that must hold afterwards. */
final class SoakJob implements AutoCloseable {
  private static final List<String> HOSTS = List.of("host1", "host2", "host3");

  /** Each rank prints numbered lines, creates a file, waits for "go" and then runs an MPI hello. */
  private static final String RANK =
      """
      seq -f "$CONVENE_RANK %.0f" "$1"
      : >"counted.$CONVENE_RANK"
      await go
      exec "$2"
      """;

  /** Leaves no free byte or inode in this host's TMPDIR. */
  private static final String FILL = "mount -t tmpfs -o size=4k,nr_inodes=1 full \"$TMPDIR\"";

  /** What is killed or stalled, and the status that the job must then have. */
  enum Fault {
    NONE(0),
    RANK_KILLED(137),
    CALLER_TERMINATED(143),
    CALLER_KILLED(137),
    NODE_KILLED(125),
    /** The ranks' exec stalls until it is released. */
    EXEC_STALLED(0),
    /** An output file never opens, and the caller is terminated. */
    FILE_STALLED(143),
    /** A rank is in state D for a moment. */
    RANK_FROZEN(0),
    /** A rank stays in state D, and the caller is terminated. */
    RANK_LEFT_BEHIND(143);

    final int status;

    Fault(int status) {
      this.status = status;
    }
  }

  final Fault fault;
  private final long seed;
  private final Random random;
  private final Cluster cluster;
  private final Sandbox sandbox = new Sandbox();
  private final Mpi mpi;
  private final boolean inPool;
  private final boolean fewDescriptors;
  private final Optional<String> fullHost;
  private final int perHost;
  private final int lines;

  SoakJob(long seed, Cluster cluster) {
    this.seed = seed;
    this.cluster = cluster;
    // Consecutive seeds would give nearly the same first random numbers.
    random = new Random(new SplittableRandom(seed).nextLong());
    fault = any(List.of(Fault.values()));
    mpi = any(List.of(Mpi.OPEN_MPI_5, Mpi.MPICH_5));
    inPool = random.nextInt(3) == 0;
    fewDescriptors = random.nextInt(3) == 0;
    fullHost = random.nextInt(3) == 0 ? Optional.of(any(HOSTS)) : Optional.empty();
    perHost = 1 + random.nextInt(2);
    lines = any(List.of(1, 1000, 100_000));
  }

  void run() {
    String hosts = HOSTS.stream().map(host -> host + ":" + perHost).collect(joining(","));
    // With a full TMPDIR, concurrent jobs fall back to /tmp, so pool names must differ.
    String pool = "p" + seed;
    fullHost.ifPresent(host -> shell(host, FILL));
    if (inPool) {
      convene("pool", "start", pool, "-H", hosts).run().expect(0);
    }
    Command launcher = (inPool ? convene("--pool", pool) : convene("-H", hosts)).with("--grace", 1);
    sandbox.command("cp", "/bin/bash", "bash").run().expect(0);
    Running lease = null;
    if (fault == Fault.EXEC_STALLED) {
      lease = sandbox.command(Programs.c("lease", List.of()), "bash").start().awaitStdout("held");
      launcher = launcher.with("--stall-after", "300ms");
    } else if (fault == Fault.FILE_STALLED) {
      sandbox.shell("mkdir -p out/1/rank.0; mkfifo out/1/rank.0/stderr").run().expect(0);
      launcher = launcher.with("--stall-after", "300ms", "--output-filename", "out");
    }
    Running job = launcher.with("./bash", "-c", RANK, "bash", lines, mpi.compile("hello")).start();
    if (lease != null) {
      job.awaitStderr("for the exec of");
      lease.finish().expect(0);
    }
    injectFault(job);
    judge(job.finish());

    if (inPool) {
      convene("pool", "stop", pool).run().expect(0);
    }
    Await.until(
        () -> "the end of " + cluster.leftovers(sandbox), () -> sandbox.processes().isEmpty());
    // The next run removes the files that a SIGKILL has left.
    assertThat(convene("-H", "host1:1,host2:1,host3:1", "hostname").run().expect(0).lines())
        .containsExactlyInAnyOrderElementsOf(HOSTS);
    cluster.awaitNothingLeft(sandbox);
    fullHost.ifPresent(host -> shell(host, "umount \"$TMPDIR\""));
  }

  @Override
  public void close() {
    sandbox.close();
  }

  @Override
  public String toString() {
    return "-Dsoak.seed=%d: %s, %d ranks of %s, %d lines, in a pool: %b, few descriptors: %b, full: %s"
        .formatted(
            seed, fault, size(), mpi, lines, inPool, fewDescriptors, fullHost.orElse("none"));
  }

  /** Injects the fault at a random time after a remote rank starts. No rank can end before that. */
  private void injectFault(Running job) {
    String host = any(HOSTS.subList(1, 3));
    job.await("a rank on " + host, () -> rankOn(host).isPresent());
    LockSupport.parkNanos(random.nextLong(Duration.ofMillis(any(List.of(5, 100, 1000))).toNanos()));
    switch (fault) {
      case NONE, EXEC_STALLED -> sandbox.touch("go");
      case FILE_STALLED ->
          job.awaitStderr("rank.0/stderr'; its file system may hang").signal("TERM");
      case RANK_FROZEN, RANK_LEFT_BEHIND -> freeze(job, host);
      case RANK_KILLED -> rankOn(host).orElseThrow().destroyForcibly();
      case CALLER_TERMINATED -> job.signal("TERM");
      case CALLER_KILLED -> job.signal("KILL");
      case NODE_KILLED -> cluster.processes(host, sandbox, "convene").getFirst().destroyForcibly();
    }
  }

  private void freeze(Running job, String host) {
    try (Cgroup freezer = Cgroup.freezer()) {
      freezer.freeze(rankOn(host).orElseThrow());
      if (fault == Fault.RANK_LEFT_BEHIND) {
        assertThat(job.signal("TERM").finish().stderr())
            .contains("behind on " + host, "in state D");
      } else {
        sandbox.touch("go");
        LockSupport.parkNanos(random.nextLong(Duration.ofSeconds(1).toNanos()));
        freezer.thaw();
        job.finish();
      }
    }
  }

  private void judge(Outcome job) {
    job.expect(fault.status);
    Map<Boolean, List<String>> isHello =
        job.lines().stream().collect(Collectors.partitioningBy(line -> line.startsWith("rank ")));
    if (fault.status == 0) {
      String[] hostOfRank = new String[size()];
      Arrays.setAll(hostOfRank, rank -> HOSTS.get(rank / perHost));
      Cluster.assertHellos(
          new Outcome(job.command(), 0, String.join("\n", isHello.get(true)), job.stderr()),
          hostOfRank);
    }
    for (int rank = 0; rank < size(); rank++) {
      String mark = rank + " ";
      List<String> own = isHello.get(false).stream().filter(line -> line.startsWith(mark)).toList();
      // Output that a killed Convene had buffered is lost, but only from the end.
      boolean whole =
          fault != Fault.CALLER_KILLED
              && fault != Fault.NODE_KILLED
              && fault != Fault.FILE_STALLED
              && Files.exists(sandbox.file("counted." + rank));
      // A rank that is killed may stop in the middle of its last line.
      int sure = whole ? lines : Math.max(0, own.size() - 1);
      assertThat(whole ? own : own.subList(0, sure))
          .as("the lines of rank %d", rank)
          .isEqualTo(IntStream.rangeClosed(1, sure).mapToObj(line -> mark + line).toList());
    }
  }

  private Optional<ProcessHandle> rankOn(String host) {
    return cluster.processes(host, sandbox, "bash").stream()
        .filter(process -> process.parent().map(ProcFs::name).equals(Optional.of("convene")))
        .filter(process -> ProcFs.read(process, "environ").contains("CONVENE_RANK="))
        .findFirst();
  }

  private Command convene(Object... words) {
    Command host = cluster.on("host1", sandbox);
    return (fewDescriptors ? host.with("prlimit", "--nofile=80") : host)
        .with("convene")
        .with(words);
  }

  private void shell(String host, String script) {
    cluster.on(host, sandbox).script(script).run().expect(0);
  }

  private int size() {
    return perHost * HOSTS.size();
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
