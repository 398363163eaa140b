package dev.convene.interop.cluster;

import static dev.convene.interop.fixture.Io.unchecked;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Checkout;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Kubernetes;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.ProcFs;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Jobs on three real pods, from the printed manifests as they are. */
@Sandboxed
@Tag("long")
@Execution(ExecutionMode.SAME_THREAD)
class KubernetesTest {
  private static final List<Mpi> MPIS = List.of(Mpi.OPEN_MPI_5, Mpi.MPICH_5);

  /** The pods see its directory. */
  private static final Sandbox SHARED = new Sandbox();

  private static @Nullable Kubernetes running;

  private Kubernetes kubernetes;
  private Sandbox sandbox;
  private String name = "";

  @BeforeEach
  void startOnce(Sandbox own) {
    sandbox = own;
    if (running == null) {
      for (Mpi mpi : MPIS) {
        unchecked(() -> Files.copy(mpi.compile("large_ring"), SHARED.file(mpi.name())));
      }
      unchecked(
          () ->
              Files.setPosixFilePermissions(
                  SHARED.directory(), PosixFilePermissions.fromString("rwxr-xr-x")));
      Path examples = Checkout.ROOT.resolve("examples");
      running =
          new Kubernetes(
              List.of(
                  SHARED.directory(), examples, Peers.conda("openmpi5"), Peers.conda("mpich5")));
    }
    kubernetes = running;
  }

  @AfterAll
  static void stop() {
    try (SHARED) {
      if (running != null) {
        running.close();
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"OPEN_MPI_5", "MPICH_5"})
  void anMpiJobIsOneWorld(Mpi mpi) {
    apply(mpi.name().toLowerCase(Locale.ROOT).replace('_', '-'), "-N", 2, SHARED.file(mpi.name()));

    awaitResult("Complete");
    Outcome log = log();
    List<String> output =
        log.lines().stream().filter(line -> !line.startsWith("convene: ")).toList();
    Cluster.assertHellos(
        new Outcome(log.command(), 0, String.join("\n", output), log.stdout()),
        IntStream.range(0, 6).mapToObj(rank -> pod(rank / 2)).toArray(String[]::new));
  }

  @Test
  void aJvmJobIsOneWorld() {
    apply("jvm", "-N", 1, Checkout.ROOT.resolve("examples/Exchange.java"));

    awaitResult("Complete");
    assertThat(log().stdout())
        .contains(
            "rank 0 of 3 on jvm-0 saw g1 r1 g2 r2", "rank 1 of 3 on jvm-1", "rank 2 of 3 on jvm-2");
  }

  @Test
  void aPodIsUnprivilegedAndGetsTheUsersTextAsItIs() {
    String text = "$(JOB_COMPLETION_INDEX) $$ $ \"q\" \\ '\n\t: {a} # \u00e9";
    String script =
        "printf '%s|' $CONVENE_RANK $JOB_COMPLETION_INDEX $(id -u) $(df -m --output=size /dev/shm)"
            + " $(ls /run/secrets /var/run/secrets 2>/dev/null) \"$(getent hosts $MASTER_ADDR | wc -l)\""
            + " $(printf %s \"$1\" | sha1sum); echo";
    apply("text", "-N", 1, "--torch-env", "bash", "-c", script, "bash", text);

    awaitResult("Complete");
    String sum =
        sandbox.shell("printf %s \"$1\" | sha1sum").with(text).run().stdout().substring(0, 40);
    for (int rank = 0; rank < 3; rank++) {
      assertThat(log().lines())
          .contains("%d|%d|1000|1M-blocks|1024|1|%s|-|".formatted(rank, rank, sum));
    }
  }

  @Test
  void aFailingRankFailsTheJobAndNoPodIsReplaced() {
    String script = "((CONVENE_RANK == 2)) || exec sleep 600; echo no mesh >&2; exit 3";
    apply("fails", "-N", 1, "--max-restarts", 1, "bash", "-c", script);

    awaitResult("Failed");
    assertThat(log().stdout())
        .contains("no mesh", "rank 2 on fails-2 exited with code 3", "restart 1 of 1");
    assertThat(
            kubectl(
                    "get",
                    "pods",
                    "-l",
                    "job-name=fails",
                    "-o",
                    "jsonpath={..state.terminated.exitCode}")
                .stdout())
        .isEqualTo("3 3 3");
  }

  @Test
  void aDeletedPodIsSurvived() {
    String script =
        "echo up; ((CONVENE_RESTART > 0)) || exec sleep 600; exec "
            + SHARED.file(Mpi.MPICH_5.name());
    apply("survives", "-N", 2, "--max-restarts", 1, "--grace", 1, "bash", "-c", script);
    awaitRanks(6);

    kubectl("delete", "pod", "-l", selector(1));

    awaitResult("Complete");
    assertThat(log().stdout()).contains("for survives-1 to come back", "restart 1 of 1\n");
    for (int rank = 0; rank < 6; rank++) {
      assertThat(log().lines())
          .contains("rank %d of 6 on %s: sum 21".formatted(rank, pod(rank / 2)));
    }
  }

  @Test
  void withoutItsFirstPodTheJobBeginsAnew() {
    apply("anew", "-N", 1, "--max-restarts", 1, "bash", "-c", "echo up; exec sleep 600");
    awaitRanks(3);

    kubectl("delete", "pod", "-l", selector(0));

    awaitRanks(3);
    assertThat(log().stdout()).doesNotContain("restart");
    kubectl("delete", "job", name);
  }

  @Test
  void deletingTheJobLeavesNothing() {
    String mark = sandbox.directory().getParent().getFileName().toString();
    apply("deleted", "-N", 1, "bash", "-c", "trap '' TERM; echo up; exec -a $0 sleep 600", mark);
    awaitRanks(3);
    assertThat(processesWith(mark)).as("three of Convene and three ranks").isEqualTo(6);

    kubectl("delete", "job", name);

    Await.until("the end of all pods", () -> objects("pods").isEmpty());
    assertThat(processesWith(mark)).isZero();
    assertThat(objects("all,secrets"))
        .containsExactlyInAnyOrder("service/" + name, "secret/" + name);

    kubectl("delete", "service,secret", name);

    Await.until("the end of all objects", () -> objects("all,secrets,endpointslices").isEmpty());
  }

  @Test
  void theApiServerAcceptsEveryOption() {
    Path manifests =
        print(
            "--name all --gpus-per-pod amd.com/gpu=2 --volume data:/a --volume data:/b --run-as 7",
            "--gpus-per-rank",
            1,
            "x");

    assertThat(
            kubectl("apply", "--dry-run=server", "--warnings-as-errors", "-f", manifests).lines())
        .hasSize(3);
  }

  private Path print(String options, Object... job) {
    // All pods must fit on a node of two cores.
    String size = " --pods 3 --cpus-per-pod 0.1 --mem-per-pod 1G ";
    Outcome printed =
        sandbox
            .convene("kubernetes --image " + Kubernetes.IMAGE + size + options + " --")
            .with(job)
            .run();
    return sandbox.write("manifests.json", printed.expect(0).stdout());
  }

  private void apply(String jobName, Object... job) {
    name = jobName;
    kubectl("apply", "--warnings-as-errors", "-f", print("--name " + name, job));
  }

  private void awaitResult(String wanted) {
    String ends = "jsonpath={.status.conditions[?(@.status==\"True\")].type}";
    Await.until(
        () -> "the end of " + kubectl("describe", "pods", "-l", "job-name=" + name) + log(),
        () -> kubectl("get", "job", name, "-o", ends).stdout().matches(".*(Complete|Failed)"));
    assertThat(kubectl("get", "job", name, "-o", ends).stdout())
        .as(() -> log().toString())
        .endsWith(wanted);
  }

  private void awaitRanks(int count) {
    Await.until(
        () -> count + " ranks in " + log(),
        () -> log().lines().stream().filter("up"::equals).count() == count);
  }

  /** That of pod 0. It fails until the pod has started. */
  private Outcome log() {
    return kubernetes.kubectl(sandbox, "logs", "--tail=-1", "-l", selector(0)).run();
  }

  private String selector(int index) {
    return "job-name=" + name + ",batch.kubernetes.io/job-completion-index=" + index;
  }

  /** The job's objects of these kinds. */
  private List<String> objects(String kinds) {
    return kubectl("get", kinds, "-l", "app.kubernetes.io/instance=" + name, "-o", "name").lines();
  }

  private String pod(int index) {
    return name + "-" + index;
  }

  private Outcome kubectl(Object... words) {
    return kubernetes.kubectl(sandbox, words).run().expect(0);
  }

  private static long processesWith(String word) {
    return ProcessHandle.allProcesses()
        .filter(process -> List.of(ProcFs.read(process, "cmdline").split("\0", -1)).contains(word))
        .count();
  }
}
