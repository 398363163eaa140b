package dev.convene.interop.watch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Peers;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import dev.convene.interop.fixture.Terminal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code ps}, {@code top} and {@code why} with a Slurm job's id. host1 is the login node. */
@Sandboxed
class SlurmJobIdTest {
  private static final String TWO_HOSTS = "-N2 -n2 -w host2,host3";
  private static final String ONE_HOST = "-N1 -n2 -w host2";

  private final Cluster cluster = Cluster.shared();
  private final List<String> submitted = new ArrayList<>();
  private Sandbox sandbox;

  @BeforeEach
  void useSandbox(Sandbox own) {
    sandbox = own;
  }

  @AfterEach
  void cancelJobs() {
    submitted.forEach(id -> login("scancel --quiet " + id).run());
  }

  @Test
  void allThreeReachAJobWithItsOwnTmpdir() {
    Peers.debian("/usr/bin/eu-stack");
    // With LD_LIBRARY_PATH, the entry point wraps the variables of its process.
    String id =
        sbatch(
            "-N2 --ntasks-per-node=2 -w host2,host3",
            "export TMPDIR=$(mktemp -d) LD_LIBRARY_PATH=/none\nconvene "
                + Mpi.MPICH_5.compile("missed"));
    List<String> where =
        List.of(
            "rank 1 is in sleep, from main at missed.c:14 (on host2)",
            "ranks 0,2-3 are in MPI_Barrier, from main at missed.c:16 (on host2, host3)");
    Outcome why = await(convene("why " + id), answer -> answer.lines().equals(where));
    assertThat(why.expect(0).stderr()).isEmpty();
    assertThat(ranks(id)).containsExactly("0 host2", "1 host2", "2 host3", "3 host3");
    assertThat(convene("top --once " + id).run().expect(0).stdout())
        .containsPattern("job " + id + "/\\d+: 4 of 4 ranks running on 2 hosts");
    assertThat(convene("why --json " + id).run().expect(0).stdout())
        .containsPattern("\"jobId\":\"" + id + "/\\d+\"");
    awaitEndOfStep(id);
  }

  /** As under a container runtime, no other process has a path to the job's temporary files. */
  @Test
  void aJobWithAMountOfItsOwnIsFound() {
    String id =
        sbatch(
            ONE_HOST,
            "unshare --mount sh -c 'mount -t tmpfs tmpfs $TMPDIR && exec convene await go'");
    assertThat(ranks(id)).containsExactly("0 host2", "1 host2");
    assertThat(cluster.on("host2", sandbox, "convene", "ps").run().expect(0).lines()).hasSize(1);
    assertThat(columns(cluster.on("host2", sandbox, "convene", "ps", id).run().expect(0)))
        .hasSize(2);
  }

  @Test
  void theCallersOwnAllocationAndDefaultsDoNotMatter() {
    String id = sbatch(TWO_HOSTS, "convene await go");
    ranks(id);
    Outcome inOther =
        login("salloc --quiet -w host1 -n2 -c2 --gpus-per-task=1 convene ps " + id)
            .env(Map.of("SQUEUE_USERS", "nobody", "SQUEUE_PARTITION", "spare"))
            .env(Map.of("SRUN_OUTPUT", "/dev/null", "SLURM_LABELIO", "1", "TMPDIR", "/none/here"))
            .run();
    assertThat(columns(inOther.expect(0))).containsExactly("0 host2", "1 host3");
    assertThat(inOther.stderr()).isEmpty();
    assertThat(cluster.file("host2", "/none")).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"--gres=gpu:2,nic:1", "--gpus=4", "--gpus-per-task=1 -c2"})
  void aStepThatHoldsEverythingIsNoObstacle(String request) {
    String id =
        sbatch(
            TWO_HOSTS + " " + request,
            """
            srun --whole sh -c 'touch held; await go' &
            await held
            convene -H localhost --starter ssh -n 1 await go
            """);
    assertThat(ranks(id)).containsExactly("0 host2");
  }

  @Test
  void topRunsInATerminalAndHoldsNothingOfTheJob() {
    String id =
        sbatch(
            ONE_HOST + " --gres=gpu:2",
            """
            convene await end &
            await go
            srun --immediate=20 -n2 --gres=gpu:2 printenv CUDA_VISIBLE_DEVICES >out && mv out gpus
            wait
            """);
    ranks(id);
    awaitEndOfStep(id);
    Terminal terminal = top(id);
    assertThat(steps(id)).contains("convene-inspect");
    sandbox.touch("go");
    sandbox.command("await", "gpus").run().expect(0);
    assertThat(sandbox.file("gpus")).content().matches("(\\d,\\d\n){2}");
    terminal.press("q").awaitPrompt().assertStatus(0);
    awaitEndOfStep(id);

    top(terminal, id).press("C-c").awaitPrompt();
    awaitEndOfStep(id);

    top(terminal, id);
    String step = login("squeue -h -s -o %i,%j -j " + id).run().stdout();
    login("scancel " + step.replaceFirst("(?s).*?(\\S+),convene-inspect.*", "$1")).run().expect(0);
    terminal
        .awaitLine("convene: lost the connection to Slurm job " + id)
        .awaitPrompt()
        .assertStatus(125);

    awaitEndOfStep(id);

    top(terminal, id);
    sandbox.touch("end");
    terminal.awaitLine("convene: " + id + "/\\d+ has ended").awaitPrompt().assertStatus(0);
  }

  @Test
  @Tag("long")
  void oneOfSeveralJobsIsNamedAfterASlash() {
    sandbox.write("jobs", "await first\nawait second\n");
    String id =
        sbatch(
            ONE_HOST,
            """
            convene pool start lab
            convene --pool lab -n 2 await pooled &
            convene batch -n 1 jobs
            """);
    Outcome all =
        await(
            convene("ps " + id + "/"),
            listing -> listing.stdout().split("running", -1).length == 4);
    List<String> ids = all.lines().stream().skip(1).map(line -> line.split(" ", 2)[0]).toList();
    assertThat(String.join(" ", ids))
        .matches("%1$s/(\\d+)\\.1 %1$s/\\1\\.2 %1$s/lab\\.1".formatted(id));
    assertThat(refusal("why " + id)).isEqualTo("say which job: " + String.join(", ", ids));
    assertThat(ranks(ids.get(1))).containsExactly("0 host2");
    assertThat(ranks(id + "/lab")).containsExactly("0 host2", "1 host2");
    assertThat(refusal("ps " + id + "/lab.9"))
        .startsWith("Slurm job " + id + " has no job 'lab.9'");
    assertThat(refusal("kill " + id + "/lab.1")).endsWith("which only ps, top and why can reach");
    assertThat(refusal("kill " + id)).startsWith("you have no job").doesNotContain("Slurm");
  }

  @Test
  void theTasksOfAnArrayAreToldApartOnOneHost() {
    String id = sbatch(ONE_HOST + " --array=1-3%2", "convene -n $SLURM_ARRAY_TASK_ID await go");
    assertThat(ranks(id + "_1")).containsExactly("0 host2");
    assertThat(ranks(id + "_2")).containsExactly("0 host2", "1 host2");
    String number = login("squeue -h -o %A -j " + id + "_2").run().expect(0).stdout().strip();
    assertThat(ranks(number)).hasSize(2);
    assertThat(refusal("ps " + id)).contains("say which task of the array", id + "_1", id + "_2");
    assertThat(refusal("ps " + id + "_3")).contains(id + "_3 has not started");
    assertThat(refusal("ps " + id + "_4")).contains("Slurm has no job " + id + "_4");

    login("scancel " + id + "_3 " + id + "_1").run().expect(0);
    assertThat(ranks(id)).hasSize(2);
  }

  /** A pool's name stands in for a pid, which a test cannot choose. */
  @Test
  void aJobOfThisHostComesFirstUnlessASlashFollows() {
    String id = sbatch(ONE_HOST + " --array=1", "convene sleep 1000") + "_1";
    ranks(id);
    convene("pool start " + id).run().expect(0);
    Running local =
        convene("--pool " + id + " -n 1").script("echo up; await go").start().awaitLines(1);
    assertThat(ranks(id)).containsExactly("0 host1");
    assertThat(
            await(convene("top " + id + "/"), top -> top.stdout().contains("2 of 2 ranks"))
                .stdout())
        .contains("host2");
    sandbox.touch("go");
    local.finish().expect(0);
  }

  @Test
  @Tag("long")
  void everyComponentOfAHeterogeneousJobLeadsToItsScript() {
    String id =
        sbatch("-N1 -w host3 : -N1 -w host2", "convene -H localhost --starter ssh -n 1 await go");
    String second = String.valueOf(Integer.parseInt(id) + 1);
    for (String word : List.of(id, id + "+0", id + "+1", second)) {
      assertThat(ranks(word)).as(word).containsExactly("0 host3");
    }
    assertThat(refusal("ps " + id + "+2")).contains("Slurm has no job " + id + "+2");
    String listed = convene("ps " + id + "/").run().expect(0).lines().get(1).split(" ", 2)[0];
    assertThat(ranks(listed)).containsExactly("0 host3");
  }

  @Test
  @Tag("long")
  void underSallocTheJobIsOnTheLoginNodeOrOnTheFirstHost() {
    String script = "echo $SLURM_JOB_ID; convene await go";
    Running here = login("salloc --quiet " + TWO_HOSTS).script(script).start();
    String id = here.awaitLines(1).stdout().strip();
    assertThat(ranks(id)).containsExactly("0 host2", "1 host3");
    assertThat(cluster.on("host3", sandbox, "convene", "ps", id).run().expect(125).stderr())
        .contains("on this host or on its first host; it was allocated from host1");

    Running there =
        login("salloc --quiet " + TWO_HOSTS + " srun -N1 -n1 -r0")
            .script("echo $SLURM_JOB_ID; convene -H localhost --starter ssh -n 1 await go")
            .start();
    assertThat(ranks(there.awaitLines(1).stdout().strip())).containsExactly("0 host2");
    sandbox.touch("go");
    here.finish().expect(0);
    there.finish().expect(0);
  }

  @Test
  void eachReasonForNoAnswerIsNamed() {
    String id = sbatch(ONE_HOST + " --hold", "touch up; await go");
    String job = "Slurm job " + id;
    assertThat(refusal("why " + id)).startsWith(job + " has not started: it is pending (JobHeld");
    login("scontrol release " + id).run().expect(0);
    sandbox.command("await", "up").run().expect(0);
    assertThat(refusal("why " + id))
        .isEqualTo("Convene runs no job in " + job + " on host2, the host of its script");
    assertThat(convene("ps --json " + id + "/").run().expect(0).lines())
        .containsExactly("{\"jobs\":[]}");

    // It stands in for a site that refuses the step.
    sandbox.write("site/srun", "#!/bin/sh\necho 'srun: error: not here' >&2; exit 1");
    Command refused =
        login("bash -c").with("chmod +x site/srun; PATH=$PWD/site:$PATH convene ps " + id);
    assertThat(refused.run().expect(125).stderr())
        .contains("cannot reach " + job, "srun: error: not here");

    sandbox.touch("go");
    await(
        convene("top " + id),
        top -> top.stderr().contains(job + " is not running: its state is completed"));
    assertThat(refusal("ps 999999"))
        .contains("you have no job '999999'", "Slurm has no job 999999");
    String others = submit("--hold --uid=nobody --chdir=/ --wrap=true");
    assertThat(refusal("why " + others)).contains("belongs to nobody");
  }

  @Test
  void aHostWithNoWorkingSlurmSaysSo() {
    assertThat(sandbox.convene("ps 12").run().expect(125).stderr())
        .contains("you have no job '12'", "squeue: fatal");
    assertThat(sandbox.shell("PATH=/none $(command -v convene) ps 12/").run().expect(125).notices())
        .containsExactly("convene: cannot run squeue; is it on PATH?");
  }

  private Command login(String words) {
    return cluster.on("host1", sandbox, (Object[]) words.split(" ", -1));
  }

  private Command convene(String words) {
    return cluster.convene(sandbox, words);
  }

  private String sbatch(String options, String script) {
    sandbox.write("script", "#!/bin/bash\n" + script + "\n");
    return submit(options + " script");
  }

  private String submit(String words) {
    submitted.add(login("sbatch --parsable " + words).run().expect(0).stdout().strip());
    return submitted.getLast();
  }

  /** Each rank's number and host, as soon as the job has started. */
  private List<String> ranks(String job) {
    return columns(await(convene("ps " + job), ps -> ps.status() == 0));
  }

  private static List<String> columns(Outcome ps) {
    return ps.lines().stream()
        .skip(1)
        .map(line -> line.replaceFirst("(\\S+) +(\\S+).*", "$1 $2"))
        .toList();
  }

  private String refusal(String words) {
    return convene(words).run().expect(125).stderr().replace("convene: ", "").strip();
  }

  private void awaitEndOfStep(String id) {
    Await.until("the end of the step", () -> !steps(id).contains("convene-inspect"));
  }

  private List<String> steps(String id) {
    return login("squeue -h -s -o %j -j " + id).run().expect(0).lines();
  }

  private Terminal top(String id) {
    return top(cluster.terminal("host1", sandbox), id);
  }

  private static Terminal top(Terminal terminal, String id) {
    return terminal.enter("convene top " + id).awaitLine("1 +host2 .*").awaitLine("q quits");
  }

  private static Outcome await(Command command, Predicate<Outcome> right) {
    Outcome[] last = new Outcome[1];
    Await.until(
        () -> "the right answer, in place of " + last[0],
        () -> {
          last[0] = command.run();
          return right.test(last[0]);
        });
    return last[0];
  }
}
