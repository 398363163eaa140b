package dev.convene.runtime.job.options;

import dev.convene.runtime.job.App;
import dev.convene.runtime.job.JobSpec;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The files that each host of a job gets a copy of.
 *
 * @param paths files and folders on the Head's host, by their absolute paths
 * @param programs whether the job's programs are staged too
 * @param directory the caller's working directory. The ranks that are to start there start in the
 *     copy's folder, on a host that lacks it
 * @param startsInFolder whether they do so on every host
 * @param parent where each host makes the folder, if not in its temporary directory
 * @param inherited in a spawned job, the programs of the jobs above it
 */
public record Staging(
    List<String> paths,
    boolean programs,
    String directory,
    boolean startsInFolder,
    Optional<String> parent,
    List<Program> inherited) {
  /** Tells a rank the folder. */
  public static final String VARIABLE = "CONVENE_STAGE";

  /** A program's name as it was given, and where to look for it. */
  public record Program(
      String name, String directory, List<String> searchPath, Optional<String> pathVariable) {
    public static Program of(App app) {
      return new Program(
          app.command().getFirst(),
          app.directory(),
          app.searchPath(),
          Optional.ofNullable(app.environment().variables().get("PATH")));
    }

    public Program in(String otherDirectory) {
      return new Program(name, otherDirectory, searchPath, pathVariable);
    }
  }

  public static Optional<Staging> of(JobSpec spec) {
    return spec.options().isEmpty() ? Optional.empty() : JobOptions.of(spec).staging();
  }

  /** The job, with more to stage. */
  public static JobSpec add(JobSpec spec, List<String> morePaths, boolean withPrograms) {
    String start = spec.apps().getFirst().directory();
    Staging old =
        of(spec).orElse(new Staging(List.of(), false, start, false, Optional.empty(), List.of()));
    return new Staging(
            Stream.concat(old.paths.stream(), morePaths.stream()).toList(),
            old.programs || withPrograms,
            old.directory,
            old.startsInFolder,
            old.parent,
            old.inherited)
        .in(spec);
  }

  /** The model for a job that {@code parent} spawns, whose folder has all that the parent's has. */
  public static JobSpec forSpawn(JobSpec parent) {
    Staging old = of(parent).orElse(null);
    if (old == null || !old.programs) {
      return parent;
    }
    List<Program> above =
        Stream.concat(old.inherited.stream(), parent.apps().stream().map(Program::of))
            .distinct()
            .toList();
    return new Staging(old.paths, true, old.directory, old.startsInFolder, old.parent, above)
        .in(parent);
  }

  /** The job with this in place of its own staging. */
  public JobSpec in(JobSpec spec) {
    return JobOptions.of(spec).staging(this).applyTo(spec);
  }
}
