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
    Optional<Staging> staging)
    implements JobSpec.Options {
  private static final JobOptions NONE =
      new JobOptions(
          Optional.empty(),
          Optional.empty(),
          false,
          false,
          MemoryPolicy.INHERITED,
          0,
          Optional.empty(),
          Supervision.NONE,
          Optional.empty());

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
    return new JobOptions(
        Optional.of(demand),
        seesJobGpus,
        auto,
        threads,
        memoryPolicy,
        memory,
        shownRanks,
        supervision,
        staging);
  }

  public JobOptions seesJobGpus(boolean all) {
    return new JobOptions(
        gpus,
        Optional.of(all),
        auto,
        threads,
        memoryPolicy,
        memory,
        shownRanks,
        supervision,
        staging);
  }

  public JobOptions withAuto() {
    return new JobOptions(
        gpus, seesJobGpus, true, true, memoryPolicy, memory, shownRanks, supervision, staging);
  }

  public JobOptions withThreads() {
    return new JobOptions(
        gpus, seesJobGpus, auto, true, memoryPolicy, memory, shownRanks, supervision, staging);
  }

  public JobOptions memoryPolicy(MemoryPolicy policy) {
    return new JobOptions(
        gpus, seesJobGpus, auto, threads, policy, memory, shownRanks, supervision, staging);
  }

  public JobOptions memory(long bytes) {
    return new JobOptions(
        gpus, seesJobGpus, auto, threads, memoryPolicy, bytes, shownRanks, supervision, staging);
  }

  public JobOptions shownRanks(RankSet ranks) {
    return new JobOptions(
        gpus,
        seesJobGpus,
        auto,
        threads,
        memoryPolicy,
        memory,
        Optional.of(ranks),
        supervision,
        staging);
  }

  JobOptions supervision(Supervision other) {
    return new JobOptions(
        gpus, seesJobGpus, auto, threads, memoryPolicy, memory, shownRanks, other, staging);
  }

  JobOptions staging(Staging files) {
    return new JobOptions(
        gpus,
        seesJobGpus,
        auto,
        threads,
        memoryPolicy,
        memory,
        shownRanks,
        supervision,
        Optional.of(files));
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
