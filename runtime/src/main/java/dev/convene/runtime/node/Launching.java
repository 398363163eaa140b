package dev.convene.runtime.node;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.exchange.Member;
import dev.convene.runtime.exchange.Roster;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.platform.Platform;
import dev.convene.runtime.platform.Processes;
import dev.convene.runtime.platform.Storage;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Everything that is needed to start a job's ranks on this host. All that can be checked is checked
 * when this is made, so that a job that cannot run starts no rank.
 */
final class Launching {
  private final JobSpec spec;
  private final Roster roster;
  private final Storage.Scratch scratch;
  private final RankVariables variables;
  private final Map<Integer, Processes.Program> programs = new HashMap<>();

  Launching(Message.Launch launch, Platform platform, int port, Reports reports)
      throws JobException {
    spec = launch.spec();
    Placement placement = launch.placement();
    int host = placement.hosts().indexOf(platform.host().name());
    platform.processes().reserve(placement.sizeOn(host));
    scratch = platform.storage().createScratch();
    roster =
        new Roster(
            launch.name(),
            placement,
            host,
            scratch.path(),
            placement.sizeOn(host) > platform.host().cpus());
    variables = new RankVariables(roster, port);
    try {
      for (int rank : placement.ranksOn(host)) {
        if (!programs.containsKey(placement.appOf(rank))) {
          programs.put(
              placement.appOf(rank),
              prepare(spec.apps().get(placement.appOf(rank)), platform, reports));
        }
      }
    } catch (JobException e) {
      scratch.remove();
      throw e;
    }
  }

  JobSpec spec() {
    return spec;
  }

  Roster roster() {
    return roster;
  }

  Storage.Scratch scratch() {
    return scratch;
  }

  Processes.Child start(Member member, Consumer<Exit> exited) throws JobException {
    int rank = member.rank();
    Streams streams = spec.streams();
    var start =
        new Processes.Start(
            rank,
            variables.own(rank, member.admit()),
            rank == 0 && streams.inheritStdin(),
            streams.pty());
    return requireNonNull(programs.get(roster.placement().appOf(rank))).start(start, exited);
  }

  private Processes.Program prepare(App app, Platform platform, Reports reports)
      throws JobException {
    Map<String, String> environment = variables.shared(app.environment());
    UserSettings settings = new UserSettings(app, platform.storage());
    if (roster.oversubscribed() && !settings.has("mpi_oversubscribe")) {
      // Without this, Open MPI 4 spins in its waits. Version 5 learns it from the job's facts.
      environment.put("OMPI_MCA_mpi_oversubscribe", "1");
    }
    if (spec.hints() && platform.host().fabric()) {
      reports.detail(
          "no start-up hints, since " + platform.host().name() + " has a fabric or a GPU");
    } else if (spec.hints()) {
      Hints.unlessSet(settings)
          .forEach(
              (name, value) -> {
                environment.put(name, value);
                reports.detail("hint " + name + "=" + value);
              });
    }
    return platform.processes().prepare(app.command(), environment, app.directory());
  }
}
