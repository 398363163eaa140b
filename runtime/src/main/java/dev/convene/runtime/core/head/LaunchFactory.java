package dev.convene.runtime.core.head;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.plan.hosts.Tree;
import dev.convene.runtime.plan.placement.Reserved;
import dev.convene.runtime.plan.plugin.Plugins;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongSupplier;

/**
 * Turns the job that a user asked for into the {@code Launch} message that starts it.
 *
 * @param stdinNode the Node whose ranks can inherit the caller's stdin
 */
public record LaunchFactory(String pool, Plugins plugins, LongSupplier random, int stdinNode) {
  /** PMIx numbers a host's ranks in 16 bits. */
  private static final int MAX_ON_HOST = 0xffff;

  // MASTER_PORT is chosen below Linux's ephemeral ports.
  private static final int FIRST_PORT = 20_000;
  private static final int PORTS = 12_768;

  public static LaunchFactory of(Plugins plugins, LongSupplier random) {
    return new LaunchFactory(
        "convene-" + Long.toHexString(random.getAsLong()), plugins, random, Tree.ROOT);
  }

  public LaunchFactory withStdinOn(int node) {
    return new LaunchFactory(pool, plugins, random, node);
  }

  /**
   * Checks a placed job, and makes its message.
   *
   * @param reserved by Node, what the job must leave to other jobs
   * @param poolSize the number of hosts that the pool may use
   */
  public Message.Launch create(
      int job, JobSpec asked, Placement placement, Map<Integer, Reserved> reserved, int poolSize)
      throws JobException {
    for (int host = 0; host < placement.hostCount(); host++) {
      if (placement.sizeOn(host) > MAX_ON_HOST) {
        throw new JobException(
            placement.sizeOn(host)
                + " ranks are more than the "
                + MAX_ON_HOST
                + " that PMIx can number on one host");
      }
    }
    Map<String, String> rendezvous =
        asked.has(Feature.TORCH_ENV) ? rendezvous(placement) : Map.of();
    List<App> apps = new ArrayList<>();
    for (App app : asked.apps()) {
      Environment forwarded = plugins.forward(app.environment());
      apps.add(
          app.environment(rendezvous.isEmpty() ? forwarded : withDefaults(rendezvous, forwarded)));
    }
    JobSpec spec =
        asked
            .apps(apps)
            .streams(asked.streams().stdin(stdin(asked, placement)))
            .feature(Feature.HINTS, asked.has(Feature.HINTS) && poolSize == 1);

    Map<String, byte[]> blobs = plugins.prepare(apps.getFirst().environment().variables(), random);
    return new Message.Launch(job, nameOf(job), spec, placement, blobs, reserved, Optional.empty());
  }

  /** A job's PMIx namespace. Open MPI 5 takes what follows the @ as the job's number. */
  String nameOf(int job) {
    return pool + "@" + job;
  }

  private static Environment withDefaults(Map<String, String> defaults, Environment environment) {
    Map<String, String> inherited = new LinkedHashMap<>(defaults);
    inherited.putAll(environment.inherited());
    return new Environment(inherited, environment.chosen(), environment.withheld());
  }

  private Stdin stdin(JobSpec spec, Placement placement) throws JobException {
    Stdin asked = spec.streams().stdin();
    // Another Node has the file open by itself, so the caller could not rewind it for a restart.
    boolean shared =
        asked.shared() && (stdinNode == Tree.ROOT || Supervision.of(spec).restarts().max() == 0);
    if (asked.rank() >= placement.size()) {
      throw new JobException(
          "stdin cannot go to rank " + asked.rank() + " of a job of " + placement.size());
    }
    return new Stdin(
        asked.rank(), shared && asked.rank() >= 0 && placement.nodeOf(asked.rank()) == stdinNode);
  }

  /** The address at which PyTorch's ranks find rank 0. The user's own variables override it. */
  private Map<String, String> rendezvous(Placement placement) {
    return Map.of(
        "MASTER_ADDR",
        placement.hostCount() == 1 ? "localhost" : placement.hostNameOf(0),
        "MASTER_PORT",
        String.valueOf(FIRST_PORT + Math.floorMod(random.getAsLong(), PORTS)));
  }
}
