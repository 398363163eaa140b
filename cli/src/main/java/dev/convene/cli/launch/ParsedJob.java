package dev.convene.cli.launch;

import dev.convene.buffer.bytes.RawText;
import dev.convene.cli.launch.HostLists.HostFiles;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Setting;
import dev.convene.cli.options.Settings;
import dev.convene.runtime.client.console.OutputStyle;
import dev.convene.runtime.client.control.ToolAccess;
import dev.convene.runtime.client.log.EventLog;
import dev.convene.runtime.job.App;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Environment;
import dev.convene.runtime.job.Feature;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.JobSpec;
import dev.convene.runtime.job.Patience;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.job.options.JvmSettings;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.plan.dialect.DialectRules.Trait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The job that a command line asks for, the hosts that it needs, and how its output is shown. */
public record ParsedJob(JobSpec spec, Cluster cluster, OutputStyle style) {
  /** The hosts that a command line gives a pool. */
  public static Cluster cluster(CommandLine given, Consumer<String> warn) throws JobException {
    CommandLine line = SiteVariables.forPlacement(given, warn);
    HostLists hosts =
        new HostLists(
            line, new ProgramPlacements(line, warning -> {}), List.of(), HostFiles.READ, warn);
    hosts.of(0);
    return cluster(line, hosts, warn);
  }

  /** The hosts that a command line adds to a pool. */
  public static List<HostEntry> hosts(CommandLine line, Consumer<String> warn) throws JobException {
    HostLists hosts =
        new HostLists(
            line, new ProgramPlacements(line, warning -> {}), List.of(), HostFiles.READ, warn);
    hosts.of(0);
    return hosts.all();
  }

  private static Cluster cluster(CommandLine line, HostLists hosts, Consumer<String> warn)
      throws JobException {
    return new Cluster(
        hosts.all(),
        StarterOptions.access(SiteVariables.forAccess(line, hosts.all(), warn), hosts.all(), warn));
  }

  /** A host that the job does not use is linked too, since its command must get the status. */
  private static Cluster cluster(CommandLine line, List<HostEntry> met, List<HostEntry> used)
      throws JobException {
    Map<String, HostEntry> all = new LinkedHashMap<>();
    Stream.concat(met.stream(), used.stream()).forEach(host -> all.put(host.name(), host));
    return new Cluster(List.copyOf(all.values()), StarterOptions.withoutStarter(line));
  }

  /** Builds the job. {@code warn} gets the warnings. */
  public static ParsedJob of(CommandLine given, Consumer<String> warn) throws JobException {
    return of(given, List.of(), warn);
  }

  /** The same on the hosts that have met at a rendezvous, if there are any. */
  public static ParsedJob of(CommandLine given, List<HostEntry> met, Consumer<String> warn)
      throws JobException {
    return of(given, met, HostFiles.READ, warn);
  }

  static ParsedJob of(
      CommandLine given, List<HostEntry> met, HostFiles hostFiles, Consumer<String> warn)
      throws JobException {
    given.warnings(warn);
    CommandLine line = SiteVariables.forPlacement(given, warn);
    Settings all = line.all();
    // Several programs may give cause for the same warning.
    Set<String> told = new HashSet<>();
    Consumer<String> once =
        text -> {
          if (told.add(text)) {
            warn.accept(text);
          }
        };
    ProgramPlacements placement = new ProgramPlacements(line, once);
    HostLists hosts = new HostLists(line, placement, met, hostFiles, once);
    EnvironmentOptions environments = new EnvironmentOptions(line, warn);
    List<App> apps = new ArrayList<>();
    while (apps.size() < line.programs().size()) {
      warnOfTwoCounts(line.programs().get(apps.size()).own(), warn);
      apps.add(app(line, apps.size(), hosts, environments));
    }
    hosts.warnOfUnusedDefaultSlots();
    Duration timeout = all.time(Option.TIMEOUT, Duration.ZERO);
    Patience patience =
        new Patience(
            timeout.isZero() ? Optional.empty() : Optional.of(timeout),
            all.time(Option.GRACE, Patience.DEFAULT.grace()),
            all.time(Option.STALL_AFTER, Patience.DEFAULT.stallAfter()));
    OutputOptions outputOptions = new OutputOptions(line);
    JobSpec spec =
        new JobSpec(
            apps,
            placement.layout(hosts.seats()),
            patience,
            outputOptions.streams(),
            line.caller().limits(),
            features(all),
            Optional.empty());
    spec = outputOptions.withShownRanks(spec, warn);
    spec = PinningOptions.apply(line, HardwareOptions.apply(line, placement, spec, warn), warn);
    spec = withName(all, StagingOptions.apply(line, spec));
    spec = JvmFlags.apply(line, spec);
    return new ParsedJob(
        SupervisionOptions.apply(line, spec, hosts.all()),
        all.has(Option.POOL)
            ? Cluster.LOCAL
            : met.isEmpty() ? cluster(line, hosts, warn) : cluster(line, met, hosts.all()),
        outputOptions.style());
  }

  private static JobSpec withName(Settings all, JobSpec spec) throws JobException {
    Setting name = all.last(Option.JOB_NAME).orElse(null);
    if (name != null && !JobOptions.isName(name.text())) {
      throw name.needs(JobOptions.NAME_RULE);
    }
    return name == null ? spec : spec.name(name.path());
  }

  /** To srun, {@code -c} is the CPUs of each task. To mpirun it is another name of {@code -n}. */
  private static void warnOfTwoCounts(Settings own, Consumer<String> warn) throws JobException {
    List<Setting> counts = own.all(Option.RANKS);
    int named = 0;
    for (Setting count : counts) {
      named += count.flag().endsWith("-c") ? 1 : 0;
    }
    if (named > 0 && named < counts.size()) {
      warn.accept(
          "-c is another name of -n, as in mpirun, so the count of ranks is "
              + counts.getLast().count()
              + "; --cpus-per-rank gives each rank several cores");
    }
  }

  private static App app(
      CommandLine line, int index, HostLists hosts, EnvironmentOptions environments)
      throws JobException {
    CommandLine.Program program = line.programs().get(index);
    if (program.command().isEmpty()) {
      // These look like switches, so the program is often written where their value belongs.
      Optional<Setting> valued = program.own().last(Option.TRACE, Option.HOLD);
      if (valued.isPresent() && valued.get().equals(program.own().list().getLast())) {
        throw new JobException(
            "no program to run, since "
                + RawText.quoted(valued.get().text())
                + " is the value of "
                + valued.get().flag()
                + "; see convene --help");
      }
      throw new JobException(
          line.programs().size() > 1
              ? "each ':' must stand between two programs"
              : "no program to run; try 'convene -n 4 ./app', or see convene --help");
    }
    Caller caller = line.caller();
    List<HostEntry> entries = hosts.of(index);
    OptionalInt ranks = program.own().count(Option.RANKS);
    Optional<String> wdir = program.own().path(Option.DIRECTORY);
    wdir = wdir.isPresent() ? wdir : line.all().path(Option.JOB_DIRECTORY);
    Optional<String> directory = wdir.map(caller::resolve);
    String start =
        wdir.orElse("").startsWith("/") ? wdir.get() : directory.orElse(caller.existingDirectory());
    Environment environment = environments.of(index, directory);

    List<String> searchPath = new ArrayList<>();
    Optional<Setting> path = program.own().last(Option.PATH);
    if (path.isEmpty() && line.hydra()) {
      // In Hydra's dialect, the first program's path is the default.
      path = line.programs().getFirst().own().last(Option.PATH);
    }
    if (path.isPresent()) {
      Stream.of(path.get().text().split(":", -1)).map(caller::resolve).forEach(searchPath::add);
    }
    boolean hasPath =
        environment.inherited().containsKey("PATH") || environment.chosen().containsKey("PATH");
    if (!hasPath && caller.environment().containsKey("PATH")) {
      searchPath.addAll(List.of(caller.environment().get("PATH").split(":", -1)));
    }
    boolean single =
        ranks.isEmpty()
            && line.hydra()
            && !line.dialect().has(Trait.SLOTS_ARE_CORES)
            && hosts.isImplicit();
    return new App(
        program.own().has(Option.CLASS_PATH) ? onJvm(program.command()) : program.command(),
        single ? OptionalInt.of(1) : ranks,
        environment,
        start,
        searchPath,
        entries,
        program.own().last(Option.PROCESS_SET).map(Setting::text));
  }

  /**
   * The command for {@code -cp}. The runtime recognises a main class by the ending {@code .class}.
   */
  private static List<String> onJvm(List<String> command) throws JobException {
    String main = command.getFirst();
    if (main.endsWith(".jar")) {
      throw new JobException("with -cp, put the jar on the class path and name its main class");
    }
    return JvmSettings.onClassPath(command);
  }

  private static Set<Feature> features(Settings all) throws JobException {
    Setting hold = all.last(Option.HOLD).orElse(null);
    if (hold != null && !List.of("exec", "init").contains(hold.text())) {
      throw hold.needs("exec or init");
    }
    Setting tolerance = all.last(Option.FAULT_TOLERANCE).orElse(null);
    if (tolerance != null && !List.of("ulfm", "mpi", "no").contains(tolerance.text())) {
      throw tolerance.needs("ulfm or no");
    }
    boolean tolerant = tolerance != null && !tolerance.text().equals("no");
    List<Feature> features = new ArrayList<>();
    for (Feature feature : Feature.values()) {
      boolean on =
          switch (feature) {
            case HINTS -> !all.has(Option.NO_HINTS);
            case KEEP_GOING -> all.has(Option.KEEP_GOING) || tolerant;
            case FAULT_TOLERANT -> tolerant;
            case HOLD_AT_EXEC -> hold != null && hold.text().equals("exec");
            case HOLD_IN_INIT -> hold != null && hold.text().equals("init");
            case DAEMONS -> false;
            case GRACE_UNDER_SLURM -> all.has(Option.GRACE);
            case BACKTRACE -> all.has(Option.BACKTRACE);
            case MAKE_DIRECTORY -> all.has(Option.MAKE_DIRECTORY);
            case STATS -> all.has(Option.STATS);
            case TORCH_ENV -> all.has(Option.TORCH_ENV);
            case PMI_FD -> all.has(Option.PMI_FD);
            case REPORT_BINDINGS -> all.has(Option.REPORT_BINDINGS);
          };
      if (on) {
        features.add(feature);
      }
    }
    // A JobSpec takes this kind of set without a copy.
    return Set.of(features.toArray(new Feature[0]));
  }

  public static ToolAccess toolAccess(CommandLine line) {
    if (line.all().has(Option.SYSTEM_SERVER)) {
      return ToolAccess.SYSTEM_SERVER;
    }
    return line.all().has(Option.ALLOW_TOOLS) ? ToolAccess.BY_PID : ToolAccess.NONE;
  }

  /** Opens the event log that the command line asks for, if any. */
  public static Optional<EventLog> eventLog(CommandLine line) throws JobException {
    Optional<String> path = line.all().path(Option.EVENT_LOG);
    return path.isPresent() ? Optional.of(EventLog.open(path.get())) : Optional.empty();
  }

  /** Only a dry run can have another topology than that of its hosts. */
  public static void refuseTopology(CommandLine line, Consumer<String> warn) throws JobException {
    Setting topology = line.all().last(Option.TOPOLOGY).orElse(null);
    if (topology == null) {
      return;
    }
    String flag = topology.flag();
    if (flag.endsWith("-topology")) {
      throw new JobException(flag + " needs --dry-run: a real job has its hosts' own topology");
    }
    // A site sets the MCA parameter to spare mpirun the search for the topology.
    warn.accept(flag + " is ignored: a real job has its hosts' own topology");
  }

  /** A lasting pool has a log of its own, so a job there cannot ask for one. */
  public static void refuseEventLogInPool(CommandLine line) throws JobException {
    if (line.all().has(Option.EVENT_LOG)) {
      throw new JobException(
          "--event-log is not for a job in a pool; 'convene pool log NAME' shows that pool's own log");
    }
  }
}
