package dev.convene.cli.launch;

import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.options.Staging;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The options that copy a job's files to its hosts. */
final class StagingOptions {
  private StagingOptions() {}

  static JobSpec apply(CommandLine line, JobSpec spec) throws JobException {
    Settings all = line.all();
    Optional<Setting> inFolder = all.last(Option.STAGE_WDIR);
    if (all.last(Option.STAGE, Option.PRELOAD_FILES, Option.STAGE_PROGRAM).isEmpty()
        && inFolder.isEmpty()) {
      // --stage-dir alone only says where, so that a site can make it a default.
      return spec;
    }
    boolean hasWdir = all.last(Option.DIRECTORY, Option.JOB_DIRECTORY).isPresent();
    if (inFolder.isPresent() && hasWdir) {
      throw new JobException(
          inFolder.get().flag() + " and --wdir both say where ranks start; give only one");
    }
    return new Staging(
            paths(line),
            all.has(Option.STAGE_PROGRAM),
            line.caller().directory(),
            inFolder.isPresent(),
            parent(all),
            List.of())
        .in(spec);
  }

  private static List<String> paths(CommandLine line) throws JobException {
    List<String> paths = new ArrayList<>();
    for (Setting setting : line.all().all(Option.STAGE, Option.PRELOAD_FILES)) {
      String text = setting.path();
      for (String path :
          setting.option() == Option.STAGE ? List.of(text) : List.of(text.split(",", -1))) {
        if (path.isEmpty()) {
          throw setting.needs("names with a comma between each two");
        }
        paths.add(path.startsWith("/") ? path : line.caller().existingDirectory() + "/" + path);
      }
    }
    return paths;
  }

  private static Optional<String> parent(Settings all) throws JobException {
    Optional<String> parent = all.path(Option.STAGE_DIRECTORY);
    if (parent.isPresent() && !parent.get().startsWith("/")) {
      throw all.last(Option.STAGE_DIRECTORY).orElseThrow().needs("an absolute path");
    }
    return parent;
  }
}
