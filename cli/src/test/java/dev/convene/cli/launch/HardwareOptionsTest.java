package dev.convene.cli.launch;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hardware.Vendor;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** GPU 0 is near the second package, which has CPUs 4-7, and GPU 1 is near the first. */
class HardwareOptionsTest {
  private final Shell shell = new Shell().file("ranks", "rank 0=a slot=0:0\nrank 1=a slot=1:0\n");

  @BeforeEach
  void addGpus() {
    shell.gpus = List.of(1, 0);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      --gpus-per-rank 1 p                                | own:4-7+0 own:0-3+1
      --gpus-per-task=1 -n 1 p                           | own:4-7+0
      -gpus-per-proc 1 -n 2 p                            | own:4-7+0 own:0-3+1
      -gpus-per-proc AUTO -n 2 p                         | own own
      --gpus-per-rank 0 -n 2 p                           | own own
      --gpus-per-rank 2 p                                | own:0-7+0+1
      --gpus-per-rank 0.5 p                              | own:4-5+0 own:6-7+0 own:0-1+1 own:2-3+1
      --gpus-per-rank 1/3 -n 3 p                         | own:4-5+0 own:6-7+0 own:0-1+1
      --map-by ppr:2:gpu -H a:1 p                        | a:4-5+0 a:6-7+0 a:0-1+1 a:2-3+1
      --ntasks-per-gpu 1 -hosts a,b p                    | a:4-7+0 a:0-3+1 b:4-7+0 b:0-3+1
      --map-by gpu:PE=1 p                                | own:4-5+0 own:0-1+1
      -H a:4,b:4 -n 3 --gpus-per-rank 1 p                | a:4-7+0 a:0-3+1 b:4-7+0
      -H a,b -N 1 --gpus-per-rank 1 p                    | a:4-7+0 b:4-7+0
      --gpus-per-rank 1 --threads 1 p                    | own:4-5+0 own:0-1+1
      --gpus-per-rank 1 --threads 3 p                    | own:0-1,4-7+0
      --gpus-per-rank 1 --bind-to hwthread p             | own:4+0 own:0+1
      --gpus-per-rank 1 --bind-to none p                 | own+0 own+1
      --gpus-per-rank 1 --map-by package p               | own:0-3+1 own:4-7+0
      --gpus-per-rank 1 -rf ranks p                      | a:0-1+1 a:4-5+0
      --gpus-per-rank 1 --cpu-set 0,1 p                  | own:0-1+1 own:2-3+0
      --gpus-per-rank 1 -n 1 p : -n 1 --threads 1 q      | own:4-5+0 own:0-1+1
      CUDA_VISIBLE_DEVICES=1 --gpus-per-rank 1 p         | own:0-3+1
      CUDA_VISIBLE_DEVICES=1,0 --gpus-per-rank 1 p       | own:0-3+1 own:4-7+0
      -x CUDA_VISIBLE_DEVICES=1 --gpus-per-rank 1 p      | own:0-3+1
      I_MPI_PIN_DOMAIN=socket -n 2 --gpus-per-rank 1 p   | own:0-3+1 own:4-7+0
      --dialect openmpi4 --gpus-per-rank 1 p             | own:4-7+0 own:0-3+1
      --dialect openmpi5 --gpus-per-rank 1 p             | own:4-7+0 own:0-3+1
      --dialect mpich -n 2 --gpus-per-rank 1 p           | own:4-7+0 own:0-3+1
      --dialect intel -n 2 --gpus-per-rank 1 p           | own:4-7+0 own:0-3+1
      --threads 2 p                                      | own:0-3 own:4-7
      -n 1 --threads 1 p : -n 1 --threads 2 q            | own:0-1 own:4-7
      --map-by auto -n 1 p                               | own:0-7+0+1
      --map-by auto -n 2 p                               | own:0-3+1 own:4-7+0
      --map-by auto -n 3 p                               | own:0-1+1 own:2-3+1 own:4-7+0
      --map-by auto -n 2 --threads 1 p                   | own:0-1+1 own:4-5+0
      --map-by auto -n 2 --gpus-per-rank 0 p             | own:0-3 own:4-7
      --map-by auto -n 2 -H a,b p                        | a:0-7+0+1 b:0-7+0+1
      --dialect mpich --map-by auto -n 4 -hosts a,b p    | a:0-3+1 a:4-7+0 b:0-3+1 b:4-7+0
      -hosts a:4,b:4 -n 3 -gpus-per-proc 1 p             | a:4-7+0 a:0-3+1 b:4-7+0
      -hosts a:4,b:1 -n 4 -gpus-per-proc 1 p             | a:4-7+0 a:0-3+1 b:4-7+0 b:0-3+1
      --dialect intel -hosts a,b -gpus-per-proc 2 p      | a:0-7+0+1 b:0-7+0+1
      --map-by auto -rf ranks p                          | a:0-1+1 a:4-5+0
      -H a:4,b:4 --map-by auto -n 1 p : -n 1 q           | a:0-7+0+1 b:0-7+0+1
      OMPI_MCA_hwloc_base_binding_policy=core --map-by auto -n 2 p | own:0-3+1 own:4-7+0
      OMPI_MCA_hwloc_base_binding_policy=none --threads 2 p | own:0-3 own:4-7
      --mem 3G p                                         | own own
      --mem 3G -H a,b -n 3 p                             | a a b
      """)
  void gives(String line, String places) throws JobException {
    assertThat(shell.places(line)).isEqualTo(places);
    assertThat(shell.warnings).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      -H a --gpus-per-rank 1 -n 3 p                 | 3 ranks need 3 GPUs, but a has 2 (described)
      -H a,b --gpus-per-rank 0.5 -n 9 p             | 9 ranks need 5 GPUs, but the 2 hosts have 4
      -H a,b --gpus-per-rank 3 p                    | a rank's GPUs must be on one host
      -H a,b --gpus-per-rank 1 -N 3 p               | 3 ranks need 3 GPUs, but a has 2
      -hosts a,b -ppn 3 -n 4 -gpus-per-proc 1 p     | 3 ranks need 3 GPUs, but a has 2
      -H a -n 2 --gpus-per-rank 1 p : -H a -n 1 q   | 3 ranks need 3 GPUs, but a has 2
      CUDA_VISIBLE_DEVICES= --gpus-per-rank 1 p     | has none (described, limited by an empty CUDA_VISIBLE_DEVICES)
      -x CUDA_VISIBLE_DEVICES=0 --gpus-per-rank 2 p | 1 more is hidden by the job's CUDA_VISIBLE_DEVICES
      -H a --mem 3G -n 3 p                          | 3 ranks need 3 GiB of memory each, but a has 8 GiB
      -H a,b --mem 3G -n 5 p                        | the 2 hosts have room for 4
      -H a,b --map-by node -N 3 --gpus-per-rank 1 p | 3 ranks need 3 GPUs, but a has 2
      -N 1 --map-by ppr:1:gpu p                     | -N cannot go with --map-by ppr:1:gpu
      --npersocket 1 --map-by auto p                | --npersocket cannot go with --map-by auto
      --gpus-per-rank 1.5 p                         | needs a whole number up to 1000, or a part of one GPU
      --gpus-per-rank -1 p                          | not '-1'
      --gpus-per-rank 1e-1 p                        | not '1e-1'
      --gpus-per-rank 1/0 p                         | not '1/0'
      --gpus-per-rank 0.0001 p                      | not '0.0001'
      --map-by ppr:0:gpu p                          | needs from 1 to 1000 ranks for each GPU
      --map-by ppr:2:gpu --gpus-per-rank 1 p        | --gpus-per-rank 1 contradicts --map-by ppr:2:gpu
      --gpus-per-rank 1 p : --gpus-per-rank 2 q     | holds for the whole job
      --map-by auto p : --map-by core q             | --map-by auto holds for the whole job
      --gpus-per-rank 1 --threads 5 p               | a rank cannot have 5 cores
      --threads 2 --map-by slot:PE=3 p              | set OMP_NUM_THREADS
      --threads 0 p                                 | needs a whole number from 1
      --gpu-visible all p                           | needs rank or job
      --mem-bind near p                             | needs local, interleave or none
      --mem 4000 p                                  | needs a size with its unit
      """)
  void refuses(String line, String words) {
    shell.assertRefuses(line, words);
  }

  /** The variables are those of rank 0. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      NVIDIA | --gpus-per-rank 1 p                       | CONVENE_GPUS=0 CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=0
      AMD    | --gpus-per-rank 2 p                       | CONVENE_GPUS=0,1 ROCR_VISIBLE_DEVICES=0,1
      INTEL  | --map-by auto -n 2 --bind-to none p       | CONVENE_GPUS=0 OMP_NUM_THREADS=2 ZE_AFFINITY_MASK=0
      AMD    | --gpus-per-rank 0 p                       | CONVENE_GPUS= ROCR_VISIBLE_DEVICES=-1
      AMD    | --map-by auto -n 4 --gpu-visible job p    | CONVENE_GPUS=0 OMP_NUM_THREADS=1 OMP_PLACES=cores OMP_PROC_BIND=close ROCR_VISIBLE_DEVICES=1,0
      AMD    | --gpus-per-rank 1 --torch-env p           | CONVENE_GPUS=0 OMP_NUM_THREADS=1 ROCR_VISIBLE_DEVICES=0,1
      AMD    | --gpus-per-rank 1 --torch-env --gpu-visible rank p | CONVENE_GPUS=0 OMP_NUM_THREADS=1 ROCR_VISIBLE_DEVICES=0
      AMD    | --threads 2 --torch-env p                 | OMP_NUM_THREADS=2 OMP_PLACES=cores OMP_PROC_BIND=close
      AMD    | --threads 2 --use-hwthread-cpus p         | OMP_NUM_THREADS=2 OMP_PLACES=threads OMP_PROC_BIND=close
      AMD    | OMP_NUM_THREADS=1 OMP_PROC_BIND=spread --threads 2 p | OMP_PLACES=cores
      AMD    | KMP_AFFINITY=compact --threads 2 p        | OMP_NUM_THREADS=2
      AMD    | --threads 2 --bind-to none p              | OMP_NUM_THREADS=2
      AMD    | --threads 1 --bind-to package p           | OMP_NUM_THREADS=1
      """)
  void sets(Vendor vendor, String line, String variables) throws JobException {
    shell.vendor = vendor;
    assertThat(
            shell.plan(shell.parse(line)).variables().getFirst().entrySet().stream()
                .map(Object::toString)
                .filter(text -> text.matches("(CONVENE_GPUS|CUDA_|ROCR_|ZE_|OMP_).*"))
                .collect(joining(" ")))
        .isEqualTo(variables);
  }

  @Test
  void autoKeepsGpusNearWhereTheyDoNotDivideEvenly() throws JobException {
    shell.packages = 4;
    shell.gpus = List.of(3, 3, 1, 1, 0, 0, 2, 2);
    assertThat(shell.places("--map-by auto -n 3 p"))
        .isEqualTo("own:0-3+4+5 own:4-7+2+3 own:8-15+0+1+6+7");
    assertThat(shell.places("--map-by auto -n 6 p"))
        .isEqualTo("own:0-1+4 own:2-3+5 own:4-7+2+3 own:8-9+6 own:10-11+7 own:12-15+0+1");
  }

  @Test
  void settingsWithNoEffectAreToldOf() throws JobException {
    shell.parse("--gpu-visible job p");
    assertThat(shell.places("I_MPI_PIN_DOMAIN=core --map-by auto -n 2 p"))
        .isEqualTo("own:0-3+1 own:4-7+0");
    assertThat(shell.warnings)
        .containsExactly(
            "--gpu-visible is ignored: the ranks get no GPUs without --gpus-per-rank",
            "I_MPI_PIN_DOMAIN is ignored: --map-by decides the binding");
  }
}
