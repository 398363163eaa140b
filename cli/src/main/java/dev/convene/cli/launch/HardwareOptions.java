package dev.convene.cli.launch;

import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.MemoryPolicy;
import dev.convene.runtime.job.options.GpuDemand;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.text.Ranges;
import dev.convene.runtime.text.Sizes;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The options for GPUs, threads and memory, and the mappings {@code auto} and {@code ppr:N:gpu}.
 */
final class HardwareOptions {
  private static final List<Option> FOR_WHOLE_JOB =
      List.of(
          Option.GPUS,
          Option.RANKS_PER_GPU,
          Option.GPU_VISIBLE,
          Option.MEMORY_POLICY,
          Option.MEMORY);

  private HardwareOptions() {}

  /** The job with these options. A job that has none is returned as it is. */
  static JobSpec apply(
      CommandLine line, ProgramPlacements placements, JobSpec spec, Consumer<String> warn)
      throws JobException {
    Settings all = line.all();
    boolean any = all.has(Option.THREADS) || placements.hardwareMapping().isPresent();
    for (Option option : FOR_WHOLE_JOB) {
      any |= all.has(option);
    }
    if (!any) {
      return spec;
    }
    for (Option option : FOR_WHOLE_JOB) {
      placements.refuseDifference(option);
    }
    JobSpec result = withGpus(line, spec, placements.hardwareMapping());
    // The layouts already have the mapping and each program's number of cores.
    if (placements.hardwareMapping().filter(HardwareMapping::isAuto).isPresent()) {
      result = result.mapByAuto().layout(spec.layout());
    } else if (all.has(Option.THREADS)) {
      result = result.threads(1).layout(spec.layout());
    }
    Setting visible = all.last(Option.GPU_VISIBLE).orElse(null);
    if (visible != null) {
      result = result.jobGpusVisible(choice(visible, "rank", "job") == 1);
      if (!JobOptions.of(result).takesGpus() && !line.implied().list().contains(visible)) {
        warn.accept(visible.flag() + " is ignored: the ranks get no GPUs without --gpus-per-rank");
      }
    }
    Setting policy = all.last(Option.MEMORY_POLICY).orElse(null);
    if (policy != null) {
      result =
          result.memoryPolicy(
              List.of(MemoryPolicy.LOCAL, MemoryPolicy.INTERLEAVE, MemoryPolicy.INHERITED)
                  .get(choice(policy, "local", "interleave", "none")));
    }
    Setting memory = all.last(Option.MEMORY).orElse(null);
    return memory == null ? result : result.memoryPerRank(bytes(memory));
  }

  /** Whether these options ask for GPUs, and so for cores near them. */
  static boolean takesGpus(Settings all) {
    Setting gpus = all.last(Option.GPUS, Option.RANKS_PER_GPU).orElse(null);
    return gpus != null && !isUnsaid(gpus) && !gpus.text().equals("0");
  }

  private static JobSpec withGpus(CommandLine line, JobSpec spec, Optional<HardwareMapping> mapping)
      throws JobException {
    Setting gpus =
        line.all()
            .last(Option.GPUS, Option.RANKS_PER_GPU)
            .filter(given -> !isUnsaid(given))
            .orElse(null);
    HardwareMapping ppr = mapping.filter(given -> !given.isAuto()).orElse(null);
    JobSpec counted =
        gpus == null
            ? spec
            : gpus.option() == Option.GPUS
                ? spec.gpusPerRank(count(gpus))
                : spec.ranksPerGpu(ranksPerGpu(gpus, gpus.text()));
    if (ppr == null) {
      return counted;
    }
    JobSpec mapped = spec.ranksPerGpu(ppr.ranksPerGpu());
    if (gpus == null || line.implied().list().contains(gpus) || total(mapped) == total(counted)) {
      return mapped;
    } else if (line.implied().list().contains(ppr.setting())) {
      return counted;
    }
    throw new JobException(
        gpus.flag()
            + " "
            + gpus.text()
            + " contradicts "
            + ppr.setting().flag()
            + " "
            + ppr.setting().text());
  }

  private static int total(JobSpec spec) {
    return JobOptions.of(spec).gpus().orElseThrow().total();
  }

  /** Hydra's word for its default, which leaves the ranks all GPUs. */
  private static boolean isUnsaid(Setting gpus) {
    return gpus.hydraOnly() && gpus.text().equalsIgnoreCase("auto");
  }

  private static double count(Setting gpus) throws JobException {
    String text = gpus.text();
    double count =
        text.startsWith("1/")
            ? 1.0 / Ranges.number(text.substring(2))
            : text.matches("\\d{1,9}(\\.\\d{0,20})?|\\.\\d{1,20}") ? Double.parseDouble(text) : -1;
    try {
      GpuDemand.of(count);
    } catch (IllegalArgumentException e) {
      throw gpus.needs(
          "a whole number up to " + GpuDemand.MOST + ", or a part of one GPU such as 0.5 or 1/3");
    }
    return count;
  }

  /** Reads a number of ranks for each GPU, which is a setting's value or a part of it. */
  static int ranksPerGpu(Setting setting, String number) throws JobException {
    int ranks = Ranges.number(number);
    if (ranks < 1 || ranks > GpuDemand.MOST) {
      throw setting.needs("from 1 to " + GpuDemand.MOST + " ranks for each GPU");
    }
    return ranks;
  }

  /** A bare number is megabytes to Slurm and bytes to Convene's other options, so it is refused. */
  private static long bytes(Setting memory) throws JobException {
    String text = memory.text();
    long bytes = Sizes.parse(text).orElse(0);
    if (!text.equals("0")
        && (bytes < 1024 || !Character.isLetter(text.charAt(text.length() - 1)))) {
      throw memory.needs("a size with its unit, such as 500M or 4G");
    }
    return bytes;
  }

  private static int choice(Setting setting, String... words) throws JobException {
    List<String> all = List.of(words);
    int index = all.indexOf(setting.text().toLowerCase(Locale.ROOT));
    if (index < 0) {
      throw setting.needs(
          String.join(", ", all.subList(0, all.size() - 1)) + " or " + all.getLast());
    }
    return index;
  }
}
