package dev.convene.cli.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The kinds of command line that public job scripts have, and that tools generate. */
class JobScriptsTest {
  private final Shell shell =
      new Shell()
          .file("slots", "x slots=2\ny slots=2\n")
          .file("cores", "x\nx\ny\ny\n")
          .file("names", "x\ny\n")
          .file("mca.conf", "--mca btl self,tcp\n");

  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      Horovod, Open MPI   | --allow-run-as-root --tag-output -np 3 -H x:2,y:1 -bind-to none -map-by slot -mca plm_rsh_args '-p 22' -mca plm_rsh_no_tree_spawn true p | x x y | 0
      Horovod, MPICH      | -l -np 4 -ppn 2 -hosts x,y -bind-to none -map-by slot -bootstrap=ssh -bootstrap-exec-args '-i k' -genv N=1 p | x x y y | 0
      an agent with words | -np 2 -H x:1,y:1 -mca plm_rsh_agent 'python -m agent 1' p | x y | 0
      Accelerate          | --hostfile slots --npernode 1 -n 2 --bind-to socket p | x:0-3 y:0-3 | 0
      Accelerate, Intel   | -f names -ppn 2 -n 4 p | x x y y | 0
      Parsl, MPICH        | --dialect hydra --bind-to none -n 2 --hostfile names p | x y | 0
      DeepSpeed           | -n 4 -hostfile slots --mca btl ^openib -x A=1 p | x x y y | 0
      DeepSpeed, Intel    | -ppn 2 -genv A 1 -hosts x,y -n 1 -env R 0 p : -n 1 -env R 1 p : -n 1 -env R 2 p | x x y | 0
      nccl-tests          | --mca oob_tcp_if_exclude docker,lo -np 9 --host x:2,y:2 -N 2 -np 4 p | x x y y | 0
      cores for a device  | -np 2 --map-by ppr:2:node:PE=2 --bind-to core --report-bindings p | own:0-3 own:4-7 | 0
      a shown allocation  | SLURM_JOB_ID=1 SLURM_JOB_NODELIST=x,y SLURM_TASKS_PER_NODE=2,2 --display-allocation --map-by=node p | x y x y | 0
      one on each host    | PBS_NODEFILE=cores --display-allocation -pernode --display-map p | x y | 0
      a tuning file       | --tune mca.conf -n 2 -pernode -hostfile slots p | x y | 0
      coupled models      | --mca orte_base_help_aggregate 0 -wd d -n 1 p : -wd e -n 2 q | own own own | 0
      a scratch directory | --prtemca prte_local_tmpdir_base /t --prtemca prte_remote_tmpdir_base /t -np 1 p | own | 2
      a debugged launch   | --mca plm_base_verbose 9 --leave-session-attached -np 1 p | own | 2
      Slurm turned off    | --host x:2 -np 2 --prtemca ras ^slurm --prtemca plm ^slurm p | x x | 1
      Intel under Slurm   | SLURM_JOB_ID=1 SLURM_JOB_NODELIST=x,y SLURM_TASKS_PER_NODE=2,1 -launcher srun -prepend-rank -genvall p | x x y | 0
      Intel under PBS     | PBS_NODEFILE=cores -r ssh -ppn 1 -n 2 p | x y | 0
      Intel's tools       | -print-rank-map -check-mpi -trace -machine cores -np 3 p | x x y | 2
      Intel's transports  | -prot -n 2 -ppn 1 -hosts x,y p | x y | 0
      MPICH under PBS     | PBS_NODEFILE=cores -rmk pbs p | x x y y | 1
      a package's test    | -launcher fork -n 2 p | own own | 0
      """)
  void runs(String kind, String line, String places, int warnings) throws JobException {
    assertThat(shell.places(line)).as(kind).isEqualTo(places);
    assertThat(shell.warnings).hasSize(warnings);
  }
}
