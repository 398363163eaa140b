package dev.convene.runtime.core.head;

import static java.util.Objects.requireNonNullElse;

import dev.convene.buffer.bytes.RawText;
import dev.convene.pmix.data.Proc;
import dev.convene.runtime.core.message.HeadRequest;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.SpawnOptions;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Layout;
import dev.convene.runtime.job.LayoutBuilder;
import dev.convene.runtime.job.Placement;
import dev.convene.runtime.job.Stdin;
import dev.convene.runtime.job.Streams;
import dev.convene.runtime.job.Streams.Unfinished;
import dev.convene.runtime.job.options.Staging;
import dev.convene.runtime.plan.dialect.LayoutOptions;
import dev.convene.runtime.plan.hosts.Hosts;
import dev.convene.runtime.plan.hosts.ProgramLimit;
import dev.convene.runtime.plan.placement.HostMapper;
import dev.convene.runtime.plan.placement.PoolHost;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Makes the specification of a spawned job: its parent's, with other programs. */
public final class SpawnedSpecs {
  private SpawnedSpecs() {}

  static JobSpec spec(Message.Launch parent, int rank, HeadRequest.Spawn spawn, Head head)
      throws JobException {
    App model = parent.spec().apps().get(parent.placement().appOf(rank));
    OptionalInt universe = OptionalInt.of(parent.placement().universe());
    JobSpec child = like(parent.spec(), model, spawn, universe, head);
    return sized(onPool(child, head, parent.placement().hostNameOf(rank)), head);
  }

  /**
   * Refuses other hosts to an Open MPI that the start-up hints have confined to loopback, since it
   * would wait for its child for ever. That library is known by the hint, which it passes on.
   */
  static void checkReachable(Message.Launch parent, JobSpec child, Placement placement)
      throws JobException {
    if (!parent.spec().has(Feature.HINTS)) {
      return;
    }
    for (Placement.Stop host : placement.hosts()) {
      if (host.node() != parent.placement().node(0)
          && "lo"
              .equals(
                  child
                      .apps()
                      .getFirst()
                      .environment()
                      .chosen()
                      .get("OMPI_MCA_btl_tcp_if_include"))) {
        throw new JobException(
            "Open MPI cannot reach host "
                + host.name()
                + ", since it was started for one host; run the job with --no-hints");
      }
    }
  }

  /** A rank may leave the size to a count for each host or part of it, but not to the slots. */
  private static JobSpec sized(JobSpec spec, Head head) throws JobException {
    if (spec.apps().stream().allMatch(app -> app.ranks().isPresent())) {
      return spec;
    } else if (spec.layout().mapping().perPart() == 0) {
      throw tooFewRanks(0);
    }
    return JobDemand.sized(spec, head.ledger().alone(spec).placement());
  }

  private static JobException tooFewRanks(int count) {
    return new JobException("a program needs at least one rank, not " + count);
  }

  /** A job like {@code own}. Its programs take from {@code model} what the spawn does not set. */
  public static JobSpec like(
      JobSpec own, App model, HeadRequest.Spawn spawn, OptionalInt universe, Head head)
      throws JobException {
    SpawnOptions.Colocation colocation = spawn.options().colocation().orElse(null);
    JobSpec spec =
        like(own, model, colocation == null ? spawn : colocated(spawn, colocation, head), universe);
    if (colocation != null && colocation.daemons()) {
      spec = spec.variable(Feature.DEBUG_TARGET, colocation.procs().getFirst().job());
    }
    return spawn.options().withFeatures(spec).feature(Feature.DAEMONS, colocation != null);
  }

  /** The spawn with a slot for each rank on the hosts of its targets, however it is mapped. */
  private static HeadRequest.Spawn colocated(
      HeadRequest.Spawn spawn, SpawnOptions.Colocation colocation, Head head) throws JobException {
    if (spawn.programs().size() != 1) {
      throw new JobException(
          "daemons and other colocated ranks need one program, not " + spawn.programs().size());
    }
    Map<String, Set<Proc>> targets = new LinkedHashMap<>();
    for (Target target : Target.of(head, colocation.procs().stream().distinct().toList())) {
      Message.Launch job = target.job();
      target
          .ranks()
          .forEach(
              rank ->
                  targets
                      .computeIfAbsent(job.placement().hostNameOf(rank), host -> new HashSet<>())
                      .add(new Proc(job.name(), rank)));
    }
    List<HostEntry> hosts = new ArrayList<>();
    long size = 0;
    for (Map.Entry<String, Set<Proc>> host : targets.entrySet()) {
      long here = (long) colocation.count() * (colocation.perProc() ? host.getValue().size() : 1);
      size += here;
      if (size > HostMapper.MAX_RANKS) {
        throw new JobException("a job can have at most " + HostMapper.MAX_RANKS + " ranks");
      }
      hosts.add(HostEntry.of(host.getKey()).slots((int) here));
    }
    Map<String, String> layout =
        new HashMap<>(colocation.daemons() ? Map.of("bind-to", "none") : spawn.layout());
    layout.put("map-by", "slot");
    layout.remove("rank-by");
    HeadRequest.Program own = spawn.programs().getFirst();
    HeadRequest.Program placed =
        new HeadRequest.Program(
            own.command(),
            (int) size,
            own.edits(),
            own.directory(),
            own.searchPath(),
            hosts,
            own.set());
    return new HeadRequest.Spawn(
        List.of(placed), layout, spawn.kvs(), spawn.options(), spawn.newHosts());
  }

  private static JobSpec like(JobSpec own, App model, HeadRequest.Spawn spawn, OptionalInt universe)
      throws JobException {
    ProgramLimit.checkPrograms(spawn.programs().size());
    // The children of a debugger's daemon are no daemons.
    Environment variables =
        edited(
            model.environment(),
            List.of(
                new HeadRequest.EnvironmentEdit(
                    HeadRequest.EnvironmentEdit.Kind.UNSET, Feature.DEBUG_TARGET, "", "")),
            model.directory());
    List<App> apps = new ArrayList<>();
    for (HeadRequest.Program program : spawn.programs()) {
      if (program.ranks() < 0) {
        throw tooFewRanks(program.ranks());
      }
      String directory = program.directory();
      if (!directory.startsWith("/")) {
        directory = model.directory() + (directory.isEmpty() ? "" : "/" + directory);
      }
      List<String> searchPath =
          Stream.concat(program.searchPath().stream(), model.searchPath().stream()).toList();
      apps.add(
          new App(
              program.command(),
              program.ranks() == 0 ? OptionalInt.empty() : OptionalInt.of(program.ranks()),
              edited(variables, program.edits(), directory),
              directory,
              searchPath,
              program.hosts(),
              program.set()));
    }
    if (apps.isEmpty()) {
      throw new JobException("it names no program");
    }
    return Staging.forSpawn(own)
        .apps(apps)
        .streams(shared(own.streams()))
        .layout(layout(own.layout(), spawn.layout(), universe));
  }

  /**
   * Renames the job's hosts to the names that the pool uses. {@code localhost} means the host
   * {@code here}.
   */
  public static JobSpec onPool(JobSpec spec, Head head, String here) throws JobException {
    head.requireHost();
    List<HostEntry> hosts = head.ledger().hosts().stream().map(PoolHost::entry).toList();
    List<App> apps = new ArrayList<>();
    for (App app : spec.apps()) {
      apps.add(
          app.hosts().isEmpty()
              ? app
              : app.hosts(new Hosts(hosts, here, "the pool").select(app.hosts())));
    }
    return spec.apps(apps);
  }

  /**
   * The parent's layout under the spawn's keys. What suits only the parent's own ranks, such as a
   * rankfile or a count for each host, is left out.
   */
  private static Layout layout(Layout parent, Map<String, String> keys, OptionalInt universe)
      throws JobException {
    LayoutBuilder builder = new LayoutBuilder();
    for (Map.Entry<String, String> key : new TreeMap<>(keys).entrySet()) {
      switch (key.getKey()) {
        case "map-by" -> builder.mapBy(key.getValue());
        case "rank-by" -> builder.rankBy(key.getValue());
        case "bind-to" -> builder.bindTo(key.getValue());
        case "cpu-set" -> builder.cpus(key.getValue());
        case "no-oversubscribe" -> builder.oversubscribe(!Boolean.parseBoolean(key.getValue()));
        default -> throw new IllegalArgumentException("unknown layout key " + key.getKey());
      }
    }
    Layout asked = builder.build();
    Layout mapped = keys.containsKey("map-by") || parent.mapping().perPart() > 0 ? asked : parent;
    boolean strict =
        parent.oversubscription() == Layout.Oversubscription.FORBIDDEN
            || asked.oversubscription() == Layout.Oversubscription.FORBIDDEN;
    Layout child =
        new Layout(
            mapped.mapping(),
            (keys.containsKey("rank-by") ? asked : mapped).ranking(),
            (keys.containsKey("bind-to") ? asked : parent).binding(),
            (asked.cpus().isEmpty() ? parent : asked).cpus(),
            parent.hwthreads() || asked.hwthreads(),
            strict ? Layout.Oversubscription.FORBIDDEN : Layout.Oversubscription.ALLOWED,
            List.of(),
            universe);
    return LayoutOptions.of(parent).ofChild().addTo(child);
  }

  /** The variables of a program that starts in this directory, after these changes. */
  public static Environment edited(
      Environment parent, List<HeadRequest.EnvironmentEdit> edits, String directory)
      throws JobException {
    Map<String, String> inherited = new LinkedHashMap<>(parent.inherited());
    Map<String, String> chosen = new LinkedHashMap<>(parent.chosen());
    chosen.put("PWD", directory);
    for (HeadRequest.EnvironmentEdit edit : edits) {
      String name = edit.name();
      if (name.isEmpty() || name.indexOf('=') >= 0) {
        throw new JobException(RawText.quoted(name) + " is not the name of a variable");
      }
      String old = chosen.getOrDefault(name, inherited.get(name));
      String value =
          switch (edit.kind()) {
            case SET -> edit.value();
            case ADD -> requireNonNullElse(old, edit.value());
            case UNSET -> null;
            case PREPEND -> edit.value() + (old == null ? "" : edit.separator() + old);
            case APPEND -> (old == null ? "" : old + edit.separator()) + edit.value();
          };
      inherited.remove(name);
      chosen.compute(name, (key, before) -> value);
    }
    return new Environment(inherited, chosen, Map.of());
  }

  /** A spawned job has no input, and always shares its output with other ranks. */
  private static Streams shared(Streams own) {
    return new Streams(
        Stdin.NONE, own.pty(), own.merged(), shared(own.stdout()), shared(own.stderr()));
  }

  private static Unfinished shared(Unfinished mode) {
    return mode == Unfinished.PASS ? Unfinished.SHOW : mode;
  }
}
