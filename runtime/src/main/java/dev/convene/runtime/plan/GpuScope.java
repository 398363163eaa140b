package dev.convene.runtime.plan;

import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.options.GpuDemand;
import dev.convene.runtime.plan.hardware.Gpu;
import dev.convene.runtime.plan.hardware.Hardware;
import dev.convene.runtime.plan.hardware.VisibleGpus;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Whether the caller's variables, such as {@code CUDA_VISIBLE_DEVICES}, choose among a host's GPUs.
 * It follows {@link RemoteEnvironment}. Variables that options have set hold on every host.
 */
public enum GpuScope {
  CALLERS_HOST,
  /** Another host, where the caller's indices hold but not its UUIDs. */
  OTHER_HOST,
  /** Another host whose scheduler or login has chosen its GPUs. */
  OWN_CHOICE;

  public static GpuScope of(Login login) {
    if (login.onCallersHost()) {
      return CALLERS_HOST;
    }
    boolean own = VisibleGpus.LISTS.stream().anyMatch(login.variables()::containsKey);
    return own || !login.srunEnvironment().isEmpty() ? OWN_CHOICE : OTHER_HOST;
  }

  /** The GPUs that a job's variables hide, as shares that are reserved, by the GPUs' indices. */
  public Map<Integer, Integer> hidden(JobSpec spec, Hardware hardware) {
    Map<Integer, Integer> hidden = new HashMap<>();
    for (App app : spec.apps()) {
      List<Gpu> visible = VisibleGpus.within(hardware, variables(app)).gpus();
      for (Gpu gpu : hardware.gpus()) {
        if (visible.stream().noneMatch(other -> other.index() == gpu.index())) {
          hidden.put(gpu.index(), GpuDemand.WHOLE);
        }
      }
    }
    return hidden;
  }

  private Map<String, String> variables(App app) {
    Map<String, String> variables = numbering(app);
    for (String name : VisibleGpus.LISTS) {
      String callers = app.environment().inherited().get(name);
      boolean holds =
          callers != null
              && (this == CALLERS_HOST
                  || (this == OTHER_HOST && !RemoteEnvironment.hasUuid(Map.entry(name, callers))));
      variables.compute(
          name, (_, _) -> app.environment().chosen().getOrDefault(name, holds ? callers : null));
    }
    return variables;
  }

  /** Those of a program's variables that say how its GPUs are numbered. */
  static Map<String, String> numbering(App app) {
    Map<String, String> variables = new HashMap<>();
    for (String name : VisibleGpus.NUMBERINGS) {
      String callers = app.environment().inherited().get(name);
      variables.compute(name, (_, _) -> app.environment().chosen().getOrDefault(name, callers));
    }
    return variables;
  }
}
