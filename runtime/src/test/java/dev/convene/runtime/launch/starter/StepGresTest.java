package dev.convene.runtime.launch.starter;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What srun is asked for, given the details that scontrol shows of a job. */
class StepGresTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          gpu:4(IDX:0-3)              | gpu:2(IDX:0,2)            | gres:gpu:2             | {SLURM_GPUS_PER_SOCKET=1}
          gpu:a100:1(IDX:0)           | gpu:v100:1(IDX:3)         | gres:gpu               | {SLURM_GPUS_PER_SOCKET=1}
          gpu:1(IDX:0),nic(CNT:1)     | nic(CNT:1),gpu:1(IDX:0)   | gres:gpu:1,gres:nic:1  | {SLURM_GPUS_PER_SOCKET=1, SLURM_GRES=nic:1}
          gpu:1(IDX:0),gpumem(CNT:8)  | gpu:1(IDX:0)              | gres/gpumem:8,gres/gpu:a100:1,gres/nic | {SLURM_GPUS_PER_SOCKET=1, SLURM_GRES=gpumem:8,nic}
          gpu:a:0(IDX:),gpu:b:1(IDX:1) | gpu(CNT:2)               | ''                     | {SLURM_GPUS_PER_SOCKET=1}
          gpu:4(IDX:0-3)              | ''                        | ''                     | {}
          gpu:4(IDX:0-3)              | gpu:0(IDX:),nic(CNT:2)    | ''                     | {}
          gpu:4(IDX:0-3)              | gpu(CNT:0)                | ''                     | {}
          shard:2(IDX:0)              | shard:2(IDX:0)            | gres:shard:2           | {}
          """)
  void gpusAreAskedForOnlyIfEachHostHasSome(
      String first, String second, String perNode, String request) {
    String details =
        """
        JobId=70 JobName=other
             Nodes=z CPU_IDs=0 Mem=0 GRES=
           TresPerNode=gres:fpga:1

        JobId=7 JobName=GRES=gpu:1
           NumNodes=3 NumCPUs=8 NumTasks=4 CPUs/Task=2 ReqB:S:C:T=0:0:*:*
             Nodes=a CPU_IDs=0-5 Mem=0 GRES=%s
             Nodes=b[1-2] CPU_IDs=0 Mem=0 GRES=%s
           TresPerNode=%s

        JobId=8 HetJobId=7 HetJobOffset=1 JobName=s
             Nodes=y CPU_IDs=0 Mem=0 GRES=
        """
            .formatted(first, second, perNode);

    assertThat(new TreeMap<>(StepGres.request("7", details))).hasToString(request);
  }

  @Test
  void slurmIsAskedOnlyAboutAJobWithGpus() {
    assertThat(StepGres.hasGpus(Map.of("SLURM_JOB_GPUS", "0"))).isTrue();
    assertThat(StepGres.hasGpus(Map.of("SLURM_GPUS_PER_TASK_HET_GROUP_1", "1"))).isTrue();
    assertThat(StepGres.hasGpus(Map.of("SLURM_TRES_PER_TASK", "cpu=2,gres/gpu=1"))).isTrue();
    assertThat(StepGres.hasGpus(Map.of("SLURM_TRES_PER_TASK", "cpu=2", "SLURM_JOB_ID", "7")))
        .isFalse();
  }

  @Test
  void usersOptionsMayNameTheResources() {
    assertThat(StepGres.isChosenIn(List.of("srun", "--gres", "none"))).isTrue();
    assertThat(StepGres.isChosenIn(List.of("srun", "--gpus-per-node=2"))).isTrue();
    assertThat(StepGres.isChosenIn(List.of("srun", "--gres-flags=enforce-binding"))).isFalse();
  }
}
