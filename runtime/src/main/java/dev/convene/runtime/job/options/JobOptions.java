package dev.convene.runtime.job.options;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.MemoryPolicy;
import dev.convene.runtime.job.RankSet;
import java.util.Optional;

/**
 * What a {@link JobSpec} says besides its exported components.
 *
 * @param gpus what each rank gets; empty if the job has not asked for GPUs
 * @param seesJobGpus whether a rank sees all its job's GPUs on the host; empty if nobody said
 * @param auto whether the ranks of a host share out all its cores and GPUs
 * @param threads whether ranks are told to run an OpenMP thread on each of their cores
 * @param memory the bytes that are reserved for each rank
 * @param shownRanks those whose output the command shows; empty for all
 * @param name what listings and messages call the job
 * @param batchLine the number of its line in a batch; 0 outside a batch
 */
public record JobOptions(
    Optional<GpuDemand> gpus,
    Optional<Boolean> seesJobGpus,
    boolean auto,
    boolean threads,
    MemoryPolicy memoryPolicy,
    long memory,
    Optional<RankSet> shownRanks,
    Supervision supervision,
    Optional<Staging> staging,
    JvmSettings jvm,
    Optional<String> name,
    int batchLine)
    implements JobSpec.Options {
  private static final int MAX_NAME = 200;
  public static final String NAME_RULE =
      "1 to " + MAX_NAME + " characters, with no control character";
  private static final JobOptions NONE = new Builder().build();

  /**
   * The components, while one of them is changed. A new one needs a field, and its place in the
   * copy and in {@link #build}. The methods that change one use no lambda, which would slow a
   * launch.
   */
  private static final class Builder {
    Optional<GpuDemand> gpus = Optional.empty();
    Optional<Boolean> seesJobGpus = Optional.empty();
    boolean auto;
    boolean threads;
    MemoryPolicy memoryPolicy = MemoryPolicy.INHERITED;
    long memory;
    Optional<RankSet> shownRanks = Optional.empty();
    Supervision supervision = Supervision.NONE;
    Optional<Staging> staging = Optional.empty();
    JvmSettings jvm = JvmSettings.NONE;
    Optional<String> name = Optional.empty();
    int batchLine;

    Builder() {}

    Builder(JobOptions from) {
      gpus = from.gpus;
      seesJobGpus = from.seesJobGpus;
      auto = from.auto;
      threads = from.threads;
      memoryPolicy = from.memoryPolicy;
      memory = from.memory;
      shownRanks = from.shownRanks;
      supervision = from.supervision;
      staging = from.staging;
      jvm = from.jvm;
      name = from.name;
      batchLine = from.batchLine;
    }

    JobOptions build() {
      return new JobOptions(
          gpus,
          seesJobGpus,
          auto,
          threads,
          memoryPolicy,
          memory,
          shownRanks,
          supervision,
          staging,
          jvm,
          name,
          batchLine);
    }
  }

  public static JobOptions of(JobSpec spec) {
    return spec.options().isPresent() ? (JobOptions) spec.options().get() : NONE;
  }

  /** Whether the job can be placed only when its hosts' GPUs and memory are known. */
  public boolean needsHardware() {
    return gpus.isPresent() || auto || memory > 0 || memoryPolicy != MemoryPolicy.INHERITED;
  }

  /** Whether ranks get GPUs, or with auto those that there are. */
  public boolean takesGpus() {
    return gpus.isPresent() ? gpus.get().total() > 0 : auto;
  }

  /** Whether ranks get all that their hosts have, so that no other job should be there. */
  public boolean takesWholeHosts() {
    return auto && (gpus.isEmpty() || !takesGpus());
  }

  public JobOptions gpus(GpuDemand demand) {
    Builder copy = new Builder(this);
    copy.gpus = Optional.of(demand);
    return copy.build();
  }

  public JobOptions seesJobGpus(boolean all) {
    Builder copy = new Builder(this);
    copy.seesJobGpus = Optional.of(all);
    return copy.build();
  }

  public JobOptions withAuto() {
    Builder copy = new Builder(this);
    copy.auto = true;
    copy.threads = true;
    return copy.build();
  }

  public JobOptions withThreads() {
    Builder copy = new Builder(this);
    copy.threads = true;
    return copy.build();
  }

  public JobOptions memoryPolicy(MemoryPolicy policy) {
    Builder copy = new Builder(this);
    copy.memoryPolicy = policy;
    return copy.build();
  }

  public JobOptions memory(long bytes) {
    Builder copy = new Builder(this);
    copy.memory = bytes;
    return copy.build();
  }

  public JobOptions shownRanks(RankSet ranks) {
    Builder copy = new Builder(this);
    copy.shownRanks = Optional.of(ranks);
    return copy.build();
  }

  JobOptions supervision(Supervision other) {
    Builder copy = new Builder(this);
    copy.supervision = other;
    return copy.build();
  }

  JobOptions staging(Staging files) {
    Builder copy = new Builder(this);
    copy.staging = Optional.of(files);
    return copy.build();
  }

  public JobOptions name(String text) {
    if (!isName(text)) {
      throw new IllegalArgumentException("a job's name must be " + NAME_RULE);
    }
    Builder copy = new Builder(this);
    copy.name = Optional.of(text);
    return copy.build();
  }

  public JobOptions batchLine(int number) {
    Builder copy = new Builder(this);
    copy.batchLine = number;
    return copy.build();
  }

  /** Whether a text can be a job's name, which must fit in a tag and in a row of a table. */
  public static boolean isName(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (Character.isISOControl(text.charAt(i))) {
        return false;
      }
    }
    return !text.isEmpty() && text.length() <= MAX_NAME;
  }

  JobOptions jvm(JvmSettings other) {
    Builder copy = new Builder(this);
    copy.jvm = other;
    return copy.build();
  }

  public boolean hides(int rank) {
    return shownRanks.isPresent() && !shownRanks.get().contains(rank);
  }

  /** Refuses ranks that the submitted job lacks. A job that it spawns may be smaller. */
  public void checkShownRanks(int size) throws JobException {
    if (shownRanks.isPresent()) {
      RankSet absent = RankSet.of(shownRanks.get().stream().filter(rank -> rank >= size));
      if (!absent.isEmpty()) {
        throw new JobException(
            "--show-ranks names "
                + absent.named()
                + ", but the job has only "
                + RankSet.upTo(size).named());
      }
    }
  }

  /** The job with these options in place of its own. */
  public JobSpec applyTo(JobSpec spec) {
    return new JobSpec(
        spec.apps(),
        spec.layout(),
        spec.patience(),
        spec.streams(),
        spec.limits(),
        spec.features(),
        spec.harvest(),
        Optional.of(this));
  }
}
