package dev.convene.cli.kubernetes;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.launch.JobCheck;
import dev.convene.cli.launch.RendezvousOptions;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.plan.hosts.TextFile;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * The words of the job that the pods run, and what the manifests must know of them. No file that
 * they name is read, since those are in the image.
 */
record PodJob(List<String> words, int maxRestarts, Duration grace, boolean torchVariables) {
  static PodJob of(List<String> words, PodOptions pods) throws JobException {
    for (String word : words) {
      if (word.codePoints().anyMatch(RawText::isStrayByte)) {
        throw new JobException(RawText.quoted(word) + " is not UTF-8, which a manifest must be");
      }
    }
    CommandLine line = CommandLine.parseWithoutFiles(inPod(words, pods), words);
    Settings all = line.all();
    for (Setting setting : all.list()) {
      Option option = setting.option();
      if (!option.isForJob()) {
        throw new JobException(
            setting.flag() + " is not a launch option; those of 'convene kubernetes' go before --");
      } else if (option.isForRendezvous() || !RendezvousOptions.allows(option)) {
        throw new JobException(
            setting.flag() + " is not for a job on Kubernetes, whose hosts are its pods");
      }
    }
    Setting gpus = all.last(Option.GPUS, Option.RANKS_PER_GPU).orElse(null);
    if (line.programs().getFirst().command().isEmpty()) {
      throw new JobException("no program to run; put the job after --, as in: -- -N 4 ./app");
    } else if (gpus != null && !pods.hasGpus()) {
      throw new JobException(
          gpus.flag() + " needs pods with GPUs; give --gpus-per-pod N before --");
    }
    JobCheck.check(line, pods.pods());
    Setting restarts = all.last(Option.MAX_RESTARTS).orElse(null);
    return new PodJob(
        words,
        restarts == null ? 0 : restarts.number(0),
        all.time(Option.GRACE, Patience.DEFAULT.grace()),
        all.has(Option.TORCH_ENV));
  }

  /** The caller in the first pod, which has none of this user's variables and files. */
  private static Caller inPod(List<String> words, PodOptions pods) {
    TextFile.Reader files =
        name -> {
          throw new IllegalStateException("only the pods can read " + name);
        };
    return new Caller(words, Map.of(), new int[0], "/", pods.name() + "-0", Limits.NONE, files);
  }
}
