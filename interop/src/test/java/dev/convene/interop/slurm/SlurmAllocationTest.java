package dev.convene.interop.slurm;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Command;
import dev.convene.interop.fixture.Mpi;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The same sbatch request runs with srun and with Convene. Ranks must get the task variables that
 * srun's tasks get, and all of their host's GPUs.
 */
@Sandboxed
class SlurmAllocationTest {
  /** Submits $SCRIPT with the options in its arguments, and repeats its output and exit status. */
  private static final String BATCH =
      """
      printf '#!/bin/bash\\n(set -e\\n%s\\n); echo $? >code; mv code status\\n' "$SCRIPT" >batch
      sbatch --quiet --time=5 --output=out --error=err "$@" batch || exit
      await status
      cat out; cat err >&2; exit "$(<status)"
      """;

  /** Prints a {@link Task}. The NICs are only counted, so Slurm is asked what the step has. */
  private static final String REPORT =
      """
      nics=$(for job in $SLURM_JOB_ID $SLURM_JOB_ID_HET_GROUP_1; do
        scontrol show step "$job.$SLURM_STEP_ID"
      done | grep -o 'nic:[0-9]*' | sort -u)
      echo "$1|$SLURM_PROCID|$(hostname)|$CUDA_VISIBLE_DEVICES|$nics|local $SLURM_LOCALID" \\
        "of $SLURM_GTIDS on $SLURMD_NODENAME, $SLURM_NODEID of $SLURM_NNODES" \\
        "($SLURM_STEP_NODELIST), $SLURM_NTASKS $SLURM_NPROCS tasks of $SLURM_CPUS_PER_TASK CPUs," \\
        "job $SLURM_JOB_ID $SLURM_JOB_NAME $SLURM_JOB_NUM_NODES $SLURM_JOB_CPUS_PER_NODE" \\
        $(scontrol show hostnames "$SLURM_JOB_NODELIST") "token $FABRIC_TOKEN"
      """;

  private record Task(int rank, String host, Set<String> gpus, String nics, String variables) {
    static List<Task> allIn(Outcome job, String launcher) {
      return job.lines().stream()
          .map(line -> line.split("\\|", -1))
          .filter(fields -> fields[0].equals(launcher))
          .map(Task::of)
          .toList();
    }

    private static Task of(String[] fields) {
      Set<String> gpus = fields[3].isEmpty() ? Set.of() : Set.of(fields[3].split(",", -1));
      return new Task(Integer.parseInt(fields[1]), fields[2], gpus, fields[4], fields[5]);
    }

    /** srun binds a task to some of the GPUs, and drops the NICs of a job that has --gpus. */
    Task withoutGres() {
      return new Task(rank, host, Set.of(), "", variables);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          -N2 --ntasks-per-node=4 --gpus-per-task=1                    | 8 | 2 | 8 |
          -N2 --gpus=8                                                 | 2 | 2 | 8 |
          -N2 --gpus=6 --gres=nic:2                                    | 2 | 2 | 6 | nic:2
          -N2 -n8 --ntasks-per-gpu=1                                   | 8 | 2 | 8 |
          -N1 -n3 --gres=gpu:2,nic:1                                   | 3 | 1 | 2 | nic:1
          -N1 -n2 --gpus-per-task=1 : -N2 -n2                          | 4 | 3 | 2 |
          """)
  @Tag("long")
  void ranksGetWhatSrunsTasksGet(
      String request, int ranks, int hosts, int gpus, String nics, Sandbox sandbox) {
    compare(request, ranks, hosts, gpus, nics, sandbox);
  }

  @Tag("long")
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          -N2 --ntasks-per-node=2                                      | 4 | 2 | 0 |
          -N2 --ntasks-per-node=3 --distribution=cyclic                | 6 | 2 | 0 |
          -N1 -n2 : -N2 -n2                                            | 4 | 3 | 0 |
          -N2 --gpus=6                                                 | 2 | 2 | 6 |
          -N3 --gpus=7                                                 | 3 | 3 | 7 |
          -N1 -n4 --gpus-per-task=1                                    | 4 | 1 | 4 |
          -N2 -n3 --gpus-per-task=2                                    | 3 | 2 | 6 |
          -N2 --ntasks-per-node=2 --gpus-per-task=1 --gres=nic:1       | 4 | 2 | 4 | nic:1
          -N2 --ntasks-per-node=2 --gpus-per-node=3                    | 4 | 2 | 6 |
          -N2 --ntasks-per-node=2 --gres=gpu:2                         | 4 | 2 | 4 |
          -N2 --ntasks-per-node=2 --gres=nic:2                         | 4 | 2 | 0 | nic:2
          -N2 --ntasks-per-node=2 --gres=gpu:1,nic:1                   | 4 | 2 | 2 | nic:1
          -N1 -n4 --ntasks-per-gpu=2                                   | 4 | 1 | 2 |
          -N2 --gpus-per-socket=2 --sockets-per-node=1                 | 2 | 2 | 4 |
          -N2 --ntasks-per-node=2 --gpus-per-node=2 --cpus-per-gpu=3   | 4 | 2 | 4 |
          -N2 --ntasks-per-node=2 --gpus-per-node=2 --gpu-bind=single:1    | 4 | 2 | 4 |
          -N2 -n8 --gpus-per-node=4 --ntasks-per-node=4 --gpu-bind=map_gpu:3,2,1,0 | 8 | 2 | 8 |
          -N1 -n2 --gpus-per-node=1 --mem-per-gpu=1                    | 2 | 1 | 1 |
          -N2 --ntasks-per-node=2 --gpus-per-task=1 --cpus-per-task=3  | 4 | 2 | 4 |
          -N2 --ntasks-per-node=2 --gres=gpu:4 --exclusive             | 4 | 2 | 8 |
          -N2 --ntasks-per-node=2 --gpus-per-task=1 --array=7          | 4 | 2 | 4 |
          -N2 -n5 --distribution=cyclic:block                          | 5 | 2 | 0 |
          -N2 -n5 --distribution=block:cyclic                          | 5 | 2 | 0 |
          -N2 -n6 --overcommit                                         | 6 | 2 | 0 |
          -N1 -n2 : -N2 -n2 --gpus=6                                   | 4 | 3 | 6 |
          -N1 --gres=gpu:1 : -N1 -n2 --gpus-per-task=2 --gres=nic:1 : -N1 | 4 | 3 | 5 | nic:1
          """)
  void ranksGetWhatSrunsTasksGetForOtherRequests(
      String request, int ranks, int hosts, int gpus, String nics, Sandbox sandbox) {
    compare(request, ranks, hosts, gpus, nics, sandbox);
  }

  @Test
  void taskNumbersAndThePrologsVariableAreEachRanksOwn(Sandbox sandbox) {
    String script =
        """
        convene bash -c 'echo $SLURM_PROCID $SLURM_LOCALID $FABRIC_TOKEN $(hostname) \\
          ${SLURM_STEP_NUM_TASKS-none} ${SLURM_STEP_TASKS_PER_NODE-none} ${SLURM_TASK_PID-none}'
        """;

    Outcome job = sbatch("-w host1,host2 -N2 --ntasks-per-node=2", script, sandbox).run().expect(0);

    assertThat(job.lines())
        .containsExactlyInAnyOrder(
            "0 0 host1 host1 none none none",
            "1 1 host1 host1 none none none",
            "2 0 host2 host2 none none none",
            "3 1 host2 host2 none none none");
  }

  @Test
  void heterogeneousJobIsOneWorldWithAProgramForEachComponent(Sandbox sandbox) {
    String script =
        """
        convene "$HELLO"
        convene sh -c 'echo a $SLURM_PROCID $(hostname)' : sh -c 'echo b $SLURM_PROCID $(hostname)' >two
        convene -H host3 hostname >last
        """;

    Outcome job =
        sbatch("-w host1 -n2 : -w host2,host3 -N2 -n2", script, sandbox)
            .env("HELLO", Mpi.OPEN_MPI_5.compile("hello"))
            .run()
            .expect(0);

    Cluster.assertHellos(job, "host1", "host1", "host2", "host3");
    assertThat(sandbox.command("sort", "two").run().lines())
        .containsExactly("a 0 host1", "a 1 host1", "b 2 host2", "b 3 host3");
    assertThat(sandbox.file("last")).hasContent("host3");
    assertThat(sandbox.directory()).isDirectoryNotContaining("glob:**/.convene-start-*");
  }

  /** Here srun gives its tasks only the GPUs that were asked for. */
  @Test
  void exclusiveAllocationGivesRanksEveryGpu(Sandbox sandbox) {
    String script = "convene printenv CUDA_VISIBLE_DEVICES";

    Outcome job = sbatch("-N2 -n2 --exclusive --gres=gpu:1", script, sandbox).run().expect(0);

    assertThat(job.lines()).containsExactly("0,1,2,3", "0,1,2,3");
  }

  @Test
  void gpusPerTaskGivesEachRankOneGpu(Sandbox sandbox) {
    String line = "convene --gpus-per-task=1 ./app";
    sandbox.writeProgram("app", "#!/bin/sh\necho $SLURM_NODEID $CUDA_VISIBLE_DEVICES");

    Outcome job =
        sbatch("-N2 --ntasks-per-node=4 --gpus-per-task=1", line, sandbox).run().expect(0);

    assertThat(job.lines())
        .containsExactlyInAnyOrder("0 0", "0 1", "0 2", "0 3", "1 0", "1 1", "1 2", "1 3");
  }

  @Test
  void scriptsOwnChoicesHold(Sandbox sandbox) {
    String script =
        """
        SLURM_LABELIO=1 CUDA_VISIBLE_DEVICES=2 convene -n 1 printenv CUDA_VISIBLE_DEVICES
        SLURM_EXPORT_ENV=NONE MINE=kept convene -n 2 printenv MINE
        convene -n 1 -x SLURM_PROCID=7 printenv SLURM_PROCID
        mkdir bin; printf '#!/bin/sh\\necho out of order; exit 3' >bin/scontrol; chmod +x bin/scontrol
        PATH=$PWD/bin:$PATH
        convene --srun-args=--gres=gpu:1 -n 2 printenv SLURM_GPUS_ON_NODE
        convene true
        """;

    Outcome job = sbatch("-N2 --gpus-per-node=4", script, sandbox).run().expect(125);

    assertThat(job.lines()).containsExactly("2", "kept", "kept", "7", "1", "1");
    assertThat(job.stderr())
        .contains(
            "cannot look up the allocation's GPUs: scontrol exited with code 3: out of order");
  }

  @Test
  void sallocOnAHostOutsideTheAllocation(Sandbox sandbox) {
    Outcome job =
        Cluster.shared()
            .on("host1", sandbox, "salloc", "--quiet", "-w", "host2,host3", "--ntasks-per-node=4")
            .with("--gpus-per-task=1", "convene")
            .script("echo $SLURM_PROCID $FABRIC_TOKEN $CUDA_VISIBLE_DEVICES")
            .run()
            .expect(0);

    assertThat(job.lines())
        .hasSize(8)
        .contains("0 host2 0,1,2,3", "3 host2 0,1,2,3", "4 host3 0,1,2,3", "7 host3 0,1,2,3");
  }

  private static void compare(
      String request, int ranks, int hosts, int gpus, String nics, Sandbox sandbox) {
    sandbox.write("report", REPORT);
    String script =
        """
        srun ${SLURM_HET_SIZE:+--het-group=0-$((SLURM_HET_SIZE - 1))} bash report srun
        convene bash report convene
        """;

    Outcome job = sbatch(request, script, sandbox).run().expect(0);

    List<Task> theirs = Task.allIn(job, "srun");
    List<Task> ours = Task.allIn(job, "convene");
    assertThat(job.notices()).isEmpty();
    assertThat(ours).hasSize(ranks);
    assertThat(ours.stream().map(Task::withoutGres))
        .containsExactlyInAnyOrderElementsOf(theirs.stream().map(Task::withoutGres).toList());
    Map<String, Set<String>> allocated = new TreeMap<>();
    for (Task task : theirs) {
      allocated.computeIfAbsent(task.host(), _ -> new TreeSet<>()).addAll(task.gpus());
    }
    assertThat(allocated).hasSize(hosts);
    assertThat(allocated.values().stream().mapToInt(Set::size).sum()).as("%s", job).isEqualTo(gpus);
    for (Task rank : ours) {
      assertThat(rank.gpus()).as("%s", job).isEqualTo(requireNonNull(allocated.get(rank.host())));
      assertThat(rank.nics()).isEqualTo(nics == null ? "" : nics);
      assertThat(rank.variables()).endsWith("token " + rank.host());
    }
  }

  /** It may wait for the GPUs that another test holds. */
  private static Command sbatch(String request, String script, Sandbox sandbox) {
    return Cluster.shared()
        .on("host1", sandbox)
        .env("SCRIPT", script)
        .script(BATCH)
        .with((Object[]) request.split(" ", -1))
        .limit(Duration.ofMinutes(3));
  }
}
