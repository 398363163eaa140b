package dev.convene.runtime.client.tool;

import static dev.convene.pmix.standard.Standard.*;

import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Directives;
import dev.convene.pmix.wire.Program;
import dev.convene.pmix.wire.Request;
import dev.convene.runtime.client.control.PoolBackend;
import dev.convene.runtime.core.head.SpawnedSpecs;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.pmi.SpawnReader;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.plan.hosts.TextFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Turns what a tool asks of a launch into a job.
 *
 * @param model has the variables and the directory with which the pool was started
 */
record Orders(Venue venue, App model) {

  /** The keys that are honoured here, so that a tool may mark them as required. */
  private static final Set<String> OWN_KEYS =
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

  /** The channels that the tool wants to print. */
  static int forwarded(Directives directives) {
    return (isOn(directives, PMIX_FWD_STDOUT) ? PMIX_FWD_STDOUT_CHANNEL : 0)
        | (isOn(directives, PMIX_FWD_STDERR) ? PMIX_FWD_STDERR_CHANNEL : 0);
  }

  /** The job of a command line, under the directives of the tool that has started the command. */
  static JobSpec directed(JobSpec spec, Directives directives) throws JobException {
    Program any = new Program("any", List.of(), List.of(), "", 1, Directives.NONE);
    List<HeadRequest.EnvironmentEdit> edits =
        read(directives, List.of(any)).programs().getFirst().edits();
    List<App> apps = new ArrayList<>();
    for (App app : spec.apps()) {
      Environment own = app.environment();
      Environment edited = SpawnedSpecs.edited(own, edits, app.directory());
      apps.add(
          app.environment(new Environment(edited.inherited(), edited.chosen(), own.withheld())));
    }
    return holding(spec.apps(apps), directives);
  }

  JobSpec spawn(Request.Spawn request) throws JobException {
    // Tools give the keys for debuggers with the job, or with its programs.
    List<Info> entries = new ArrayList<>(request.directives().entries());
    request.programs().forEach(program -> entries.addAll(program.directives().entries()));
    Directives all = new Directives(entries);
    HeadRequest.Spawn asked = read(request.directives(), request.programs());
    Optional<Value> target = all.find(PMIX_DEBUG_TARGET);
    JobSpec spec = target.isPresent() ? daemons(asked, target.get(), all) : ranks(asked);
    Stdin stdin = isOn(all, PMIX_FWD_STDIN) ? new Stdin(0, false) : Stdin.NONE;
    return holding(spec.streams(spec.streams().stdin(stdin)), all);
  }

  private JobSpec ranks(HeadRequest.Spawn asked) throws JobException {
    List<HostEntry> pool =
        PoolBackend.await(venue.status()).hosts().stream()
            .filter(host -> !host.lost())
            .map(host -> HostEntry.of(host.name()).slots(host.slots()))
            .toList();
    return SpawnedSpecs.onHosts(like(asked), pool, Invocation.hostName());
  }

  /** Daemons go where the target's ranks are, however the tool has asked for them to be mapped. */
  private JobSpec daemons(HeadRequest.Spawn asked, Value target, Directives directives)
      throws JobException {
    String name =
        target instanceof Proc proc ? proc.job() : directives.text(PMIX_DEBUG_TARGET).orElse("");
    Placement beside = venue.job(name).placement();
    OptionalLong perRank = directives.number(PMIX_DEBUG_DAEMONS_PER_PROC);
    long density = perRank.orElse(directives.number(PMIX_DEBUG_DAEMONS_PER_NODE).orElse(1));
    if (asked.programs().size() != 1 || density < 1 || density > 64) {
      throw new JobException(
          "daemons need one program, and from 1 to 64 of it for each rank or host");
    }
    List<HostEntry> hosts = new ArrayList<>();
    int count = 0;
    for (int host = 0; host < beside.hostCount(); host++) {
      int here = (int) density * (perRank.isPresent() ? beside.sizeOn(host) : 1);
      hosts.add(HostEntry.of(beside.hostName(host)).slots(here));
      count += here;
    }
    HeadRequest.Program own = asked.programs().getFirst();
    HeadRequest.Program placed =
        new HeadRequest.Program(
            own.command(), count, own.edits(), own.directory(), own.searchPath(), hosts, own.set());
    return like(new HeadRequest.Spawn(List.of(placed), Map.of(), Map.of()))
        .variable(Feature.DEBUG_TARGET, name)
        .feature(Feature.DAEMONS, true);
  }

  private JobSpec like(HeadRequest.Spawn asked) throws JobException {
    return SpawnedSpecs.like(JobSpec.of("any"), model, asked, OptionalInt.empty());
  }

  private static HeadRequest.Spawn read(Directives directives, List<Program> programs)
      throws JobException {
    return SpawnReader.read(
        new Request.Spawn(directives, programs),
        Map.of(),
        name -> Invocation.read(name, TextFile.MAX_SIZE),
        OWN_KEYS);
  }

  private static JobSpec holding(JobSpec spec, Directives directives) {
    if (isOn(directives, PMIX_DEBUG_STOP_ON_EXEC)) {
      return spec.feature(Feature.HOLD_AT_EXEC, true);
    }
    // An MPI's own place to stop is in MPI_Init.
    return isOn(directives, PMIX_DEBUG_STOP_IN_INIT) || isOn(directives, PMIX_DEBUG_STOP_IN_APP)
        ? spec.feature(Feature.HOLD_IN_INIT, true)
        : spec;
  }

  /** Older tools give a rank in place of a flag. */
  private static boolean isOn(Directives directives, String key) {
    return directives.find(key).filter(value -> !value.equals(Value.of(false))).isPresent();
  }
}
