package dev.convene.runtime.plan;

import dev.convene.runtime.job.Limits;
import java.util.Map;

/**
 * What a Node was started with.
 *
 * @param variables its environment
 * @param srunEnvironment if the Node is a task of Convene's job step, the environment that srun was
 *     run from. Otherwise it is empty
 * @param onCallersHost whether it runs on the same host as the Head
 */
public record Login(
    Map<String, String> variables,
    Map<String, String> srunEnvironment,
    Limits limits,
    boolean onCallersHost) {
  /** For a plan that is made with no Node. */
  public static final Login NONE = new Login(Map.of(), Map.of(), Limits.NONE, false);

  public boolean isUnderSlurm() {
    return variables.containsKey(SlurmVariables.JOB_ID);
  }
}
