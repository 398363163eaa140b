package dev.convene.runtime.launch.starter;

import dev.convene.fuzz.TextTarget;
import java.util.List;

/** The generic resources in scontrol's details of a job. */
public final class SlurmGres implements TextTarget {
  @Override
  public List<String> samples() {
    return List.of(
        """
        JobId=7 JobName=a
           Nodes=a CPU_IDs=0-1 Mem=0 GRES=gpu:a100:2(IDX:0,2),nic(CNT:1)
           TresPerNode=gres:gpu:2,gres/nic:1
        JobId=8 JobName=b
        """);
  }

  @Override
  public boolean read(String text) {
    return !StepGres.request("7", text).isEmpty();
  }
}
