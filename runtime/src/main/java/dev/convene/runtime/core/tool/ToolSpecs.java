package dev.convene.runtime.core.tool;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.SpawnedSpecs;
import dev.convene.runtime.core.head.Target;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.core.pmi.SpawnReader;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Stdin;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Makes a job's specification from a tool's directives. It adds the directives of debuggers to
 * those that {@link SpawnReader} reads for a rank's spawn.
 *
 * @param environment the variables with which the pool was started
 * @param directory the pool's working directory
 */
record ToolSpecs(Platform platform, Head head, Map<String, String> environment, String directory) {
  /** The keys that are honoured for tools alone, so that a tool may mark them as required. */
  private static final Set<String> TOOL_KEYS =
      Set.of(
          PMIX_DEBUG_STOP_ON_EXEC,
          PMIX_DEBUG_STOP_IN_INIT,
          PMIX_DEBUG_STOP_IN_APP,
          PMIX_DEBUG_TARGET,
          PMIX_DEBUG_DAEMONS_PER_PROC,
          PMIX_DEBUG_DAEMONS_PER_NODE,
          PMIX_FWD_STDIN,
          PMIX_FWD_STDOUT,
          PMIX_FWD_STDERR,
          PMIX_DEBUGGER_DAEMONS,
          PMIX_NOTIFY_JOB_EVENTS,
          PMIX_NOTIFY_COMPLETION);

  /** The output channels that the tool wants to print. */
  static int forwarded(PmixRequest.Spawn request) {
    return (request.directives().isOn(PMIX_FWD_STDOUT) ? PMIX_FWD_STDOUT_CHANNEL : 0)
        | (request.directives().isOn(PMIX_FWD_STDERR) ? PMIX_FWD_STDERR_CHANNEL : 0);
  }

  /** The job of a command line, under the directives of the tool that has started the command. */
  JobSpec directed(JobSpec spec, Directives directives) throws JobException {
    List<HeadRequest.EnvironmentEdit> edits = SpawnReader.edits(directives, TOOL_KEYS);
    List<App> apps = new ArrayList<>();
    for (App app : spec.apps()) {
      Environment own = app.environment();
      Environment edited = SpawnedSpecs.edited(own, edits, app.directory());
      apps.add(
          app.environment(new Environment(edited.inherited(), edited.chosen(), own.withheld())));
    }
    return withHold(spec.apps(apps), directives);
  }

  /** The job that a tool spawns. {@code asked} is what {@link #read} has made of the request. */
  JobSpec spawned(PmixRequest.Spawn request, HeadRequest.Spawn asked) throws JobException {
    // Tools give the keys for debuggers with the job, or with its programs.
    List<Info> entries = new ArrayList<>(request.directives().entries());
    request.programs().forEach(program -> entries.addAll(program.directives().entries()));
    Directives all = new Directives(entries);

    JobSpec spec =
        all.find(PMIX_DEBUG_TARGET).isPresent()
            ? daemons(asked, all)
            : SpawnedSpecs.onPool(specOf(asked), head, platform.host().name());
    Stdin stdin = all.isOn(PMIX_FWD_STDIN) ? new Stdin(0, false) : Stdin.NONE;
    return withHold(spec.streams(spec.streams().stdin(stdin)), all);
  }

  /** Daemons go where the target's ranks are, however the tool has asked for them to be mapped. */
  private JobSpec daemons(HeadRequest.Spawn asked, Directives directives) throws JobException {
    String name =
        directives.find(PMIX_DEBUG_TARGET).orElseThrow() instanceof Proc proc
            ? proc.job()
            : directives.text(PMIX_DEBUG_TARGET).orElse("");
    Placement target = Target.of(head, Proc.all(name)).job().placement();
    OptionalLong perRank = directives.number(PMIX_DEBUG_DAEMONS_PER_PROC);
    long density = perRank.orElse(directives.number(PMIX_DEBUG_DAEMONS_PER_NODE).orElse(1));
    if (asked.programs().size() != 1 || density < 1 || density > 64) {
      throw new JobException(
          "daemons need one program, and from 1 to 64 of it for each rank or host");
    }
    List<HostEntry> hosts = new ArrayList<>();
    int count = 0;
    for (int host = 0; host < target.hostCount(); host++) {
      int here = (int) density * (perRank.isPresent() ? target.sizeOn(host) : 1);
      hosts.add(HostEntry.of(target.hostName(host)).slots(here));
      count += here;
    }
    HeadRequest.Program own = asked.programs().getFirst();
    HeadRequest.Program placed =
        new HeadRequest.Program(
            own.command(), count, own.edits(), own.directory(), own.searchPath(), hosts, own.set());
    return specOf(new HeadRequest.Spawn(List.of(placed), Map.of(), Map.of()))
        .variable(Feature.DEBUG_TARGET, name)
        .feature(Feature.DAEMONS, true);
  }

  private JobSpec specOf(HeadRequest.Spawn asked) throws JobException {
    Environment variables = Environment.inheriting(environment);
    App model =
        new App(
            List.of("any"),
            OptionalInt.empty(),
            variables,
            directory,
            List.of(),
            List.of(),
            Optional.empty());
    return SpawnedSpecs.like(JobSpec.of("any"), model, asked, OptionalInt.empty());
  }

  /** It reads the hostfiles that the request names, so only a worker may call it. */
  HeadRequest.Spawn read(PmixRequest.Spawn request) throws JobException {
    return SpawnReader.read(
        request, Map.of(), name -> platform.storage().readNamed(name, directory), TOOL_KEYS);
  }

  private static JobSpec withHold(JobSpec spec, Directives directives) {
    if (directives.isOn(PMIX_DEBUG_STOP_ON_EXEC)) {
      return spec.feature(Feature.HOLD_AT_EXEC, true);
    }
    // STOP_IN_APP lets the MPI choose where to stop, and an MPI stops in MPI_Init.
    return directives.isOn(PMIX_DEBUG_STOP_IN_INIT) || directives.isOn(PMIX_DEBUG_STOP_IN_APP)
        ? spec.feature(Feature.HOLD_IN_INIT, true)
        : spec;
  }
}
