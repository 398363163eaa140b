package dev.convene.runtime.main;

import dev.convene.runtime.core.stage.StageList;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.options.Staging;
import dev.convene.runtime.os.Linux;
import java.util.ArrayList;
import java.util.List;

/**
 * What a job would stage, for a dry run.
 *
 * @param name its name in the folder of the copies
 * @param files how many files, folders and symbolic links it has, with itself
 */
public record StagePlan(String name, String source, int files, long bytes) {
  /** One for each name at the top of the folder. It fails as the job itself would. */
  public static List<StagePlan> of(JobSpec spec) throws JobException {
    List<StagePlan> plans = new ArrayList<>();
    for (StageList.Entry entry : entries(spec)) {
      StagePlan top =
          entry.name().contains("/")
              ? plans.removeLast()
              : new StagePlan(entry.name(), entry.source(), 0, 0);
      plans.add(new StagePlan(top.name, top.source, top.files + 1, top.bytes + entry.size()));
    }
    return plans;
  }

  private static List<StageList.Entry> entries(JobSpec spec) throws JobException {
    if (Staging.of(spec).isEmpty()) {
      return List.of();
    }
    Linux linux = new Linux();
    try {
      return StageList.of(linux.platform().storage().fileTree(), spec, false).entries();
    } finally {
      linux.close();
    }
  }
}
