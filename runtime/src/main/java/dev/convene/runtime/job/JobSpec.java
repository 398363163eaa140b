package dev.convene.runtime.job;

import dev.convene.runtime.job.options.GpuDemand;
import dev.convene.runtime.job.options.JobOptions;
import dev.convene.runtime.job.options.JvmSettings;
import dev.convene.runtime.job.options.Restarts;
import dev.convene.runtime.job.options.Staging;
import dev.convene.runtime.job.options.Supervision;
import dev.convene.runtime.job.options.WatchdogLimits;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.UnaryOperator;

/**
 * A job to run. Start with {@link #of}; each method that takes a part gives a copy with that part
 * changed.
 *
 * @param apps its programs, whose ranks form one world in this order
 * @param layout how ranks are dealt to hosts and bound to CPUs
 * @param patience its time limits
 * @param streams how the ranks' stdin, stdout and stderr are connected
 * @param limits the ranks' resource limits and umask
 * @param features what is switched on for it
 * @param options what the methods for GPUs, threads, memory, staging, the JVM, the watchdog and
 *     restarts have set
 */
public record JobSpec(
    List<App> apps,
    Layout layout,
    Patience patience,
    Streams streams,
    Limits limits,
    Set<Feature> features,
    Optional<Harvest> harvest,
    Optional<Options> options) {
  /** Further options of a job. They are opaque, and only Convene may implement this. */
  public interface Options {}

  /** A job with no further options. */
  public JobSpec(
      List<App> apps,
      Layout layout,
      Patience patience,
      Streams streams,
      Limits limits,
      Set<Feature> features,
      Optional<Harvest> harvest) {
    this(apps, layout, patience, streams, limits, features, harvest, Optional.empty());
  }

  public JobSpec {
    apps = List.copyOf(apps);
    features = Set.copyOf(features);
    if (apps.isEmpty()) {
      throw new IllegalArgumentException("a job needs a program");
    }
  }

  /** One program, with this JVM's environment and directory, and a rank in each slot. */
  public static JobSpec of(String... command) {
    return new JobSpec(
        List.of(App.of(command)),
        Layout.DEFAULT,
        Patience.DEFAULT,
        Streams.DETACHED,
        Limits.NONE,
        Set.of(Feature.HINTS),
        Optional.empty());
  }

  /** Starts this number of ranks of each program. */
  public JobSpec ranks(int count) {
    return eachApp(app -> app.ranks(count));
  }

  /** Runs even in a pool that has fewer slots than it has ranks. */
  public JobSpec oversubscribe() {
    return layout(layout.oversubscribed());
  }

  /**
   * Gives each rank this number of GPUs, and binds it to cores near them. With a fraction, ranks
   * share a GPU: two of them with 0.5. In a pool, the job waits until the GPUs are free.
   */
  public JobSpec gpusPerRank(double count) {
    return with(JobOptions.of(this).gpus(GpuDemand.of(count)));
  }

  /**
   * Lets this number of ranks share each GPU. Unless {@link #ranks} is set, all GPUs are filled.
   */
  public JobSpec ranksPerGpu(int count) {
    return with(JobOptions.of(this).gpus(GpuDemand.ranksPerGpu(count)));
  }

  /**
   * Whether each rank sees all of the job's GPUs on its host, in the order of the local ranks, and
   * not only its own. That is the default with {@link Feature#TORCH_ENV}.
   */
  public JobSpec jobGpusVisible(boolean all) {
    return with(JobOptions.of(this).seesJobGpus(all));
  }

  /**
   * Binds each rank to this number of cores, and sets OpenMP's variables to match. The number is
   * part of the layout, so call this after {@link #layout(Layout)}.
   */
  public JobSpec threads(int count) {
    if (count < 1) {
      throw new IllegalArgumentException("a rank needs at least one thread, not " + count);
    }
    Mapping old = layout.mapping();
    Mapping wider = new Mapping(old.spread(), old.level(), old.width(), old.perPart(), count);
    return layout(layout.mapped(wider, layout.ranking())).with(JobOptions.of(this).withThreads());
  }

  /**
   * Spreads the ranks evenly over the hosts, shares out each host's cores and GPUs among its ranks,
   * and sets OpenMP's variables to match. It changes the layout, so call this after {@link
   * #layout(Layout)}.
   */
  public JobSpec mapByAuto() {
    Mapping even =
        new Mapping(
            Mapping.Spread.ROTATE, Optional.of(Level.NODE), 1, 0, layout.mapping().cpusPerRank());
    return layout(layout.mapped(even, Ranking.SLOT)).with(JobOptions.of(this).withAuto());
  }

  /** Sets the NUMA nodes from which ranks get their memory. */
  public JobSpec memoryPolicy(MemoryPolicy policy) {
    return with(JobOptions.of(this).memoryPolicy(policy));
  }

  /**
   * Reserves this many bytes for each rank. In a pool, the job waits until they are free. Nothing
   * stops a rank from using more.
   */
  public JobSpec memoryPerRank(long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("a rank cannot have " + bytes + " bytes");
    }
    return with(JobOptions.of(this).memory(bytes));
  }

  /** Gives the job a name of up to 200 characters, which {@code convene ps} shows. */
  public JobSpec name(String name) {
    return with(JobOptions.of(this).name(name));
  }

  /** Sets a variable for each program. */
  public JobSpec variable(String name, String value) {
    return eachApp(app -> app.environment(app.environment().with(name, value)));
  }

  /** Starts each program in this directory. */
  public JobSpec directory(Path path) {
    return eachApp(
        app ->
            new App(
                app.command(),
                app.ranks(),
                app.environment(),
                path.toAbsolutePath().toString(),
                app.searchPath(),
                app.hosts(),
                app.set()));
  }

  /** Ends the job, with status 124, when it has run for this long. */
  public JobSpec timeout(Duration limit) {
    return patience(new Patience(Optional.of(limit), patience.grace(), patience.stallAfter()));
  }

  /**
   * Ends the job, with status 124, when no rank has made progress for this long. Progress is
   * output, a PMIx heartbeat, or a touch of the file that {@code CONVENE_HEARTBEAT} names. It makes
   * the ranks' stdout a terminal, so call this after {@link #streams(Streams)}.
   */
  public JobSpec watchdog(Duration limit) {
    if (!limit.isPositive()) {
      throw new IllegalArgumentException("a watchdog needs a positive time, not " + limit);
    }
    return Supervision.with(this, new WatchdogLimits(Optional.empty(), Optional.of(limit)));
  }

  /**
   * Starts the whole job again after a failure, up to this many times, unless it was cancelled or
   * ran out of time. Its result is that of the last attempt.
   */
  public JobSpec maxRestarts(int count) {
    if (count < 0) {
      throw new IllegalArgumentException("a job cannot have " + count + " restarts");
    }
    return Supervision.with(this, Restarts.upTo(count, List.of()));
  }

  /**
   * Copies a file or a folder to each host before its ranks start. The copy is in the folder that
   * {@code CONVENE_STAGE} names. Ranks start there on a host that lacks their directory, so call
   * this after {@link #directory}.
   */
  public JobSpec stage(Path path) {
    return Staging.add(this, List.of(path.toAbsolutePath().toString()), false);
  }

  /** Finds each program on this host, stages it as {@link #stage} does, and runs the copy. */
  public JobSpec stageProgram() {
    return Staging.add(this, List.of(), true);
  }

  /**
   * Gives each program this class path. The first word of its command is then a main class or a
   * {@code .java} file. An entry that ends in {@code *} stands for the jars of its directory.
   */
  public JobSpec classPath(Path... entries) {
    StringJoiner path = new StringJoiner(":");
    for (Path entry : entries) {
      String name = entry.toAbsolutePath().toString();
      if (name.contains(":")) {
        throw new IllegalArgumentException("a class path cannot hold a name with a colon: " + name);
      }
      path.add(name);
    }
    return variable("CLASSPATH", path.toString()).eachApp(JobSpec::onClassPath);
  }

  /** Runs the JVM programs on this JDK, or with this {@code java}. It must be Java 25 or later. */
  public JobSpec java(Path jdk) {
    JvmSettings old = JvmSettings.of(this);
    Optional<String> java = Optional.of(jdk.toAbsolutePath().toString());
    return new JvmSettings(java, old.options(), old.debugPorts()).in(this);
  }

  /** Adds an option for the JVMs of the JVM programs, as one word such as {@code -Xmx2g}. */
  public JobSpec jvmOption(String option) {
    if (!JvmSettings.isOption(option)) {
      throw new IllegalArgumentException("'" + option + "' is not an option of java");
    }
    JvmSettings old = JvmSettings.of(this);
    List<String> all = new ArrayList<>(old.options());
    all.add(option);
    return new JvmSettings(old.java(), List.copyOf(all), old.debugPorts()).in(this);
  }

  /** Changes each program in the same way. */
  public JobSpec eachApp(UnaryOperator<App> change) {
    List<App> changed = new ArrayList<>(apps);
    changed.replaceAll(change);
    return apps(changed);
  }

  /** With these programs in place of its own. */
  public JobSpec apps(List<App> programs) {
    return new JobSpec(programs, layout, patience, streams, limits, features, harvest, options);
  }

  /** With its ranks placed and bound in this way. */
  public JobSpec layout(Layout arrangement) {
    return new JobSpec(apps, arrangement, patience, streams, limits, features, harvest, options);
  }

  /** With these time limits. */
  public JobSpec patience(Patience times) {
    return new JobSpec(apps, layout, times, streams, limits, features, harvest, options);
  }

  /** With its streams connected in this way. */
  public JobSpec streams(Streams connected) {
    return new JobSpec(apps, layout, patience, connected, limits, features, harvest, options);
  }

  public JobSpec harvest(Harvest files) {
    return new JobSpec(
        apps, layout, patience, streams, limits, features, Optional.of(files), options);
  }

  /** With a feature switched on or off. */
  public JobSpec feature(Feature feature, boolean on) {
    Set<Feature> changed = new HashSet<>(features);
    if (on) {
      changed.add(feature);
    } else {
      changed.remove(feature);
    }
    return new JobSpec(apps, layout, patience, streams, limits, changed, harvest, options);
  }

  /** The name of the job that these ranks debug, if they are a debugger's daemons. */
  public Optional<String> debugTarget() {
    return has(Feature.DAEMONS)
        ? Optional.ofNullable(apps.getFirst().environment().chosen().get(Feature.DEBUG_TARGET))
        : Optional.empty();
  }

  /** Whether a feature is on. */
  public boolean has(Feature feature) {
    return features.contains(feature);
  }

  private static App onClassPath(App app) {
    if (app.command().getFirst().endsWith(".jar")) {
      throw new IllegalArgumentException("put the jar on the class path, and name its main class");
    }
    return new App(
        JvmSettings.onClassPath(app.command()),
        app.ranks(),
        app.environment(),
        app.directory(),
        app.searchPath(),
        app.hosts(),
        app.set());
  }

  private JobSpec with(JobOptions more) {
    return more.applyTo(this);
  }
}
