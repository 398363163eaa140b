package dev.convene.cli.options;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The table of options. The parser, {@code --help}, the manual page and docs/options.md all read
 * it.
 *
 * <p>A row has a topic, the option's names, the names of its values (none, one or two) and its
 * help. Users may type each name with one dash or two. A name marked with {@code !} exists only in
 * Hydra, so its use selects Hydra's dialect.
 *
 * <p>To add a launch option:
 *
 * <ol>
 *   <li>Add a row here, among those of its topic. {@code run} and {@code batch} now accept it and
 *       show it in their help. If a batch must refuse it, add it to {@link #isForOneJob}. If {@code
 *       pool start} needs it, add it to {@link #isForPoolStart}.
 *   <li>Read it in the package {@code cli.launch}, in the class of its topic ({@code
 *       PlacementOptions}, {@code EnvironmentOptions}, {@code OutputOptions}, {@code
 *       StarterOptions}, or else {@code ParsedJob}), and put its value in the {@code JobSpec}.
 *       {@link Setting} parses values, with errors that name the flag. An option with no value can
 *       be a constant of {@code Feature}. Any other needs a component in {@code JobOptions}, and a
 *       method of {@code JobSpec} that sets it. The whole {@code JobSpec} reaches the Head and
 *       every Node with no further code.
 *   <li>If an MCA parameter or a variable of another launcher means the same, add that to {@link
 *       McaParameters} or {@link LauncherParameters}. If {@link IgnoredOptions} or {@link
 *       UnknownOptions} lists the name, remove it there.
 *   <li>Add a test in {@code cli.launch}. Run {@code OptionTest}, which writes the new
 *       docs/options.md to cli/target, and copy that file into place.
 *   <li>Run {@code SurfaceTest} with {@code -Dsurface.record}, which records the flag, and any new
 *       exported name, for good.
 * </ol>
 */
@SuppressWarnings("ImmutableEnumChecker")
public enum Option {
  RANKS(Topic.PROGRAM, "n np c", "N", "start N ranks (default: one in each slot)"),
  DIRECTORY(Topic.PROGRAM, "wdir wd", "DIR", "start them in DIR"),
  JOB_DIRECTORY(Topic.PROGRAM, "!gwdir", "DIR", "the -wdir of every program that has none"),
  MAKE_DIRECTORY(
      Topic.PROGRAM, "mkdir", "", "make each program's directory, on each host that lacks it"),
  PATH(Topic.PROGRAM, "path !gpath", "DIRS", "look for the program in DIRS before PATH"),
  CLASS_PATH(
      Topic.PROGRAM, "cp classpath class-path", "PATH", "the program is a Java class on this path"),
  HOSTS(
      Topic.PROGRAM,
      "H host !hosts !hostlist !machines !machinelist",
      "A[:N],...",
      "run on these hosts, with N slots each"),
  HOST_RANGES(Topic.PROGRAM, "!hosts-group", "RANGES", "run on hosts such as a[01-04],b"),
  HOSTFILE(Topic.PROGRAM, "hostfile machinefile !f !machine", "FILE", "run on the hosts in FILE"),
  PROCESS_SET(Topic.PROGRAM, "pset", "NAME", "make its ranks a process set, for MPI sessions"),
  APP_FILE(
      Topic.PROGRAM,
      "app !configfile",
      "FILE",
      "read programs and their options from FILE, one a line"),

  PER_HOST(Topic.PLACEMENT, "N npernode !ppn !perhost !grr", "N", "put N ranks on each host"),
  ONE_PER_HOST(Topic.PLACEMENT, "pernode !rr", "", "the same as -N 1"),
  PER_PACKAGE(Topic.PLACEMENT, "npersocket", "N", "put N ranks on each package"),
  MAP_BY(
      Topic.PLACEMENT,
      "map-by mapby",
      "HOW",
      "auto, slot, node, seq, a PART or ppr:N:PART, with :PE=n and others"),
  BY_PART(
      Topic.PLACEMENT, "bynode byslot bycore bysocket", "", "the same as --map-by node, and so on"),
  PER_PART(Topic.PLACEMENT, "ppr", "N:PART", "the same as --map-by ppr:N:PART"),
  RANK_BY(Topic.PLACEMENT, "rank-by rankby", "HOW", "number ranks by slot, node, fill or span"),
  BIND_TO(
      Topic.PLACEMENT,
      "bind-to bindto !binding",
      "PART",
      "none (default), hwthread, core, l2cache, l3cache, numa or package"),
  BIND_TO_PART(
      Topic.PLACEMENT,
      "bind-to-core bind-to-socket bind-to-none",
      "",
      "the same as --bind-to core, and so on"),
  CPUS_PER_RANK(Topic.PLACEMENT, "cpus-per-proc cpus-per-rank", "N", "bind each rank to N cores"),
  CPU_SET(
      Topic.PLACEMENT,
      "cpu-set cpu-list",
      "CORES",
      "use only these cores of each host, such as 0,2-5"),
  HWTHREADS(Topic.PLACEMENT, "use-hwthread-cpus", "", "count hardware threads in place of cores"),
  RANKFILE(Topic.PLACEMENT, "rankfile rf", "FILE", "take each rank's host and cores from FILE"),
  OVERSUBSCRIBE(
      Topic.PLACEMENT,
      "oversubscribe",
      "",
      "allow more ranks than slots (default, except in a pool or batch)"),
  NO_OVERSUBSCRIBE(
      Topic.PLACEMENT, "no-oversubscribe nooversubscribe", "", "refuse more ranks than slots"),
  NO_LOCAL(Topic.PLACEMENT, "nolocal !skip-launch-node", "", "put no rank on this host"),
  DEFAULT_HOSTFILE(
      Topic.PLACEMENT, "default-hostfile", "FILE", "the hosts to use, or to choose from with -H"),
  DEFAULT_SLOTS(
      Topic.PLACEMENT,
      "default-slots",
      "N",
      "the slots of a host that has no number (default: its cores)"),
  UNIVERSE(Topic.PLACEMENT, "!usize", "N", "the value of MPI_UNIVERSE_SIZE"),
  REPORT_BINDINGS(
      Topic.PLACEMENT,
      "report-bindings display-map display-devel-map display-diffable-map !print-rank-map",
      "",
      "say on stderr where each rank runs"),
  DISPLAY_ALLOCATION(
      Topic.PLACEMENT,
      "display-allocation display-devel-allocation",
      "",
      "say on stderr which hosts and slots the job has"),
  DISPLAY(
      Topic.PLACEMENT, "display", "WHAT,...", "map or bind for --report-bindings, or allocation"),
  DRY_RUN(Topic.PLACEMENT, "dry-run do-not-launch", "", "print the plan, and start nothing"),
  TOPOLOGY(
      Topic.PLACEMENT,
      "topology",
      "FILE",
      "in a dry run, plan for the machine in this hwloc XML file"),

  GPUS(
      Topic.HARDWARE,
      "gpus-per-rank gpus-per-task !gpus-per-proc",
      "N",
      "give each rank N GPUs and cores near them; with 0.5 two share one"),
  RANKS_PER_GPU(
      Topic.HARDWARE, "ntasks-per-gpu", "N", "put N ranks on each GPU, as --map-by ppr:N:gpu does"),
  GPU_VISIBLE(
      Topic.HARDWARE,
      "gpu-visible",
      "rank|job",
      "show a rank its own GPUs (default), or all its job's on the host"),
  THREADS(
      Topic.HARDWARE,
      "threads",
      "N",
      "bind each rank to N cores, and set OpenMP's variables to match"),
  MEMORY_POLICY(
      Topic.HARDWARE,
      "mem-bind",
      "local|interleave",
      "take a rank's memory from its own NUMA nodes, or from all in turn"),
  MEMORY(Topic.HARDWARE, "mem", "SIZE", "reserve so much memory for each rank; it is not enforced"),

  EXPORT(
      Topic.ENVIRONMENT,
      "x set-env",
      "NAME[=VALUE]",
      "set a variable, or pass it on; PREFIX* passes on many"),
  JOB_VARIABLE(Topic.ENVIRONMENT, "!genv", "NAME VALUE", "set a variable for all programs"),
  VARIABLE(Topic.ENVIRONMENT, "!env", "NAME VALUE", "set a variable for this program"),
  UNSET(Topic.ENVIRONMENT, "unset-env", "NAME", "remove a variable; PREFIX* removes many"),
  PREPEND(
      Topic.ENVIRONMENT,
      "prepend-env",
      "NAME[C] VALUE",
      "put VALUE and the separator C (default :) before a variable"),
  APPEND(
      Topic.ENVIRONMENT,
      "append-env",
      "NAME[C] VALUE",
      "put the separator and VALUE after a variable"),
  JOB_INHERITS_ALL(
      Topic.ENVIRONMENT, "!genvall", "", "pass on all of the caller's variables (default)"),
  JOB_INHERITS_NONE(Topic.ENVIRONMENT, "!genvnone", "", "pass on none"),
  JOB_INHERITS(Topic.ENVIRONMENT, "!genvlist", "NAMES", "pass on only these"),
  INHERITS_ALL(Topic.ENVIRONMENT, "!envall", "", "as -genvall, for this program"),
  INHERITS_NONE(Topic.ENVIRONMENT, "!envnone", "", "as -genvnone, for this program"),
  INHERITS(Topic.ENVIRONMENT, "!envlist", "NAMES", "as -genvlist, for this program"),
  FORWARD(
      Topic.ENVIRONMENT,
      "forward-env",
      "PATTERNS",
      "pass on variables that match, even under -genvnone"),
  EXCLUDE(
      Topic.ENVIRONMENT,
      "exclude-env !genvexcl",
      "PATTERNS",
      "do not pass on variables that match"),
  PROGRAM_EXCLUDE(Topic.ENVIRONMENT, "!envexcl", "PATTERNS", "as -genvexcl, for this program"),
  PREFIX(
      Topic.ENVIRONMENT,
      "prefix",
      "DIR",
      "put the MPI that is installed in DIR on PATH and LD_LIBRARY_PATH"),
  MCA(Topic.ENVIRONMENT, "mca gmca omca gomca", "NAME VALUE", "set a parameter of Open MPI"),
  PMIX_MCA(
      Topic.ENVIRONMENT,
      "pmixmca gpmixmca",
      "NAME VALUE",
      "set a parameter of the ranks' PMIx library"),
  LAUNCHER_MCA(
      Topic.ENVIRONMENT,
      "prtemca",
      "NAME VALUE",
      "set a parameter of Open MPI's launcher that Convene has an option for"),
  TUNE(
      Topic.ENVIRONMENT,
      "tune am amca",
      "FILES",
      "read --mca and -x from FILES; in Hydra's dialect, Intel MPI's tuning file"),
  STREAM_BUFFERING(
      Topic.ENVIRONMENT,
      "stream-buffering",
      "0|1|2",
      "have Open MPI 5 buffer no output, lines, or all"),
  ERROR_HANDLER(
      Topic.ENVIRONMENT, "initial-errhandler", "NAME", "the first error handler of Open MPI 5"),
  DISPLAY_TRANSPORTS(
      Topic.ENVIRONMENT,
      "display-comm display-comm-finalize !prot",
      "",
      "have Open MPI 5, or with -prot Intel MPI, print its transports"),
  TORCH_ENV(
      Topic.ENVIRONMENT,
      "torch-env",
      "",
      "set RANK, WORLD_SIZE, MASTER_ADDR and the rest, as torchrun does"),
  PMI_FD(
      Topic.ENVIRONMENT,
      "pmi-fd",
      "",
      "give each rank a socket in PMI_FD, for PMI clients that need one"),
  NO_HINTS(Topic.ENVIRONMENT, "no-hints", "", "do not tell Open MPI to skip absent hardware"),

  TAG_OUTPUT(
      Topic.STREAMS, "tag-output !l !prepend-rank", "", "start each line of output with [rank]"),
  TAG_PATTERN(
      Topic.STREAMS,
      "!prepend-pattern",
      "PATTERN",
      "start each line with PATTERN, in which %r is the rank and %h its host"),
  TIMESTAMP(
      Topic.STREAMS, "timestamp-output !prepend-timestamp", "", "start each line with its time"),
  SHOW_RANKS(
      Topic.STREAMS, "show-ranks", "RANKS", "show only the output of these ranks, such as 0,2-3"),
  MERGE(Topic.STREAMS, "merge-stderr-to-stdout", "", "send each rank's stderr to its stdout"),
  OUTPUT_FOLDER(
      Topic.STREAMS,
      "output-filename output-directory",
      "DIR",
      "also keep output in DIR/1/rank.N/stdout and stderr"),
  STDOUT_PATTERN(
      Topic.STREAMS, "!outfile-pattern !outfile", "PATTERN", "write stdout to files named so"),
  STDERR_PATTERN(
      Topic.STREAMS, "!errfile-pattern !errfile", "PATTERN", "write stderr to files named so"),
  OUTPUT(
      Topic.STREAMS,
      "output",
      "HOW,...",
      "tag, timestamp, xml, merge, dir=DIR or file=NAME, with :nocopy"),
  XML(Topic.STREAMS, "xml", "", "write output and exits as XML"),
  XML_FILE(Topic.STREAMS, "xml-file", "FILE", "write that XML to FILE"),
  JSON(
      Topic.STREAMS,
      "json",
      "",
      "write output and exits as JSON Lines, or a dry run's plan as JSON"),
  STDIN(
      Topic.STREAMS,
      "stdin !s",
      "RANK",
      "give stdin to this rank (default: 0), to all, or to none"),
  PTY(
      Topic.STREAMS,
      "pty",
      "",
      "give ranks a terminal for stdout, so that lines show as they are printed"),

  JOB_NAME(
      Topic.SUPERVISION,
      "name",
      "NAME",
      "call the job so in ps, and in a batch's messages and tags"),
  TIMEOUT(Topic.SUPERVISION, "timeout", "TIME", "end the job after this long, with status 124"),
  GRACE(
      Topic.SUPERVISION,
      "grace",
      "TIME",
      "wait this long between SIGTERM and SIGKILL (default: 5s)"),
  STALL_AFTER(
      Topic.SUPERVISION,
      "stall-after",
      "TIME",
      "say who waits for whom after this long (default: 30s)"),
  WATCHDOG(
      Topic.SUPERVISION,
      "watchdog",
      "TIME",
      "after this long with no progress, say where the ranks are and end them"),
  WATCHDOG_WARN(
      Topic.SUPERVISION,
      "watchdog-warn",
      "TIME",
      "after this long with no progress, only say where the ranks are"),
  MAX_RESTARTS(
      Topic.SUPERVISION,
      "max-restarts",
      "N",
      "start the whole job again after a failure, up to N times"),
  SPARE_HOSTS(
      Topic.SUPERVISION,
      "spare-hosts",
      "N",
      "keep the last N hosts free, to replace lost or failing ones at a restart"),
  KEEP_GOING(
      Topic.SUPERVISION,
      "keep-going enable-recovery !disable-auto-cleanup !dac",
      "",
      "let the other ranks finish after one fails"),
  FORWARD_SIGNALS(
      Topic.SUPERVISION,
      "forward-signals",
      "A,B,...",
      "the signals to pass on besides INT, TERM, HUP and TSTP; or all (default), or none"),
  RUNTIME_OPTIONS(
      Topic.SUPERVISION,
      "runtime-options rtos",
      "A,B,...",
      "Open MPI 5's words for --timeout, --keep-going, --hold and --dry-run"),

  BACKTRACE(
      Topic.SUPERVISION, "backtrace", "", "if a rank crashes, show its stack in source lines"),
  STATS(
      Topic.SUPERVISION,
      "stats",
      "",
      "at the end, tell of time and memory, and of the ranks that stand out"),
  HOLD(
      Topic.SUPERVISION,
      "hold",
      "exec|init",
      "hold ranks for a debugger, before their program or in MPI_Init"),
  HOLD_AT(
      Topic.SUPERVISION,
      "stop-on-exec stop-in-init",
      "",
      "the same as --hold exec and --hold init"),
  ALLOW_TOOLS(
      Topic.SUPERVISION, "allow-tools", "", "let your PMIx tools, such as debuggers, connect"),
  SYSTEM_SERVER(
      Topic.SUPERVISION,
      "system-server",
      "",
      "as --allow-tools, and be this host's PMIx system server"),
  EVENT_LOG(
      Topic.SUPERVISION,
      "event-log",
      "FILE",
      "add a line of JSON to FILE for each host, job, signal and failure"),
  FAULT_TOLERANCE(
      Topic.SUPERVISION,
      "with-ft",
      "ulfm",
      "keep going with Open MPI's fault tolerance; the status is the survivors'"),

  TRACE(Topic.TRACING, "trace", "DIR", "record each rank's MPI calls, and write a report to DIR"),
  TRACE_LIMIT(
      Topic.TRACING,
      "trace-limit",
      "SIZE",
      "the most that one rank's log may take (default: 256M)"),
  TRACE_OVERWRITE(Topic.TRACING, "trace-overwrite", "", "replace an earlier trace in DIR"),

  JAVA(Topic.JVM, "java", "PATH", "run JVM programs on this JDK, or with this java"),
  JVM_OPTION(Topic.JVM, "jvm-option", "OPTION", "give their JVMs this option, such as -Xmx2g"),
  DEBUG_RANK(Topic.JVM, "debug-rank", "N[:PORT]", "rank N waits for a Java debugger, on loopback"),

  STAGE(
      Topic.STAGING,
      "stage",
      "PATH",
      "copy this file or directory to each host, into $CONVENE_STAGE"),
  STAGE_PROGRAM(
      Topic.STAGING,
      "stage-program preload-binary",
      "",
      "copy each program there too, and run the copy"),
  STAGE_WDIR(
      Topic.STAGING,
      "stage-wdir set-cwd-to-session-dir",
      "",
      "start ranks there on every host, not only where this directory is missing"),
  PRELOAD_FILES(Topic.STAGING, "preload-files", "A,B,...", "the same as --stage for each of these"),
  STAGE_DIRECTORY(
      Topic.STAGING,
      "stage-dir",
      "DIR",
      "make that directory in DIR (default: each host's $TMPDIR)"),

  STARTER(
      Topic.HOSTS,
      "starter !launcher !bootstrap",
      "NAME",
      "ssh, slurm, sge, lsf or pbs (default: slurm in its allocation, else ssh)"),
  SSH(
      Topic.HOSTS,
      "ssh-agent !launcher-exec !bootstrap-exec",
      "COMMAND",
      "what to run in place of ssh, qrsh, blaunch or pbs_tmrsh"),
  REMOTE_SHELL(Topic.HOSTS, "!r !rsh", "COMMAND", "the same as --starter ssh --ssh-agent COMMAND"),
  SSH_ARGUMENTS(
      Topic.HOSTS, "ssh-args !launcher-exec-args !bootstrap-exec-args", "WORDS", "options for it"),
  SRUN_ARGUMENTS(Topic.HOSTS, "srun-args", "WORDS", "options for srun"),
  REMOTE_CONVENE(
      Topic.HOSTS,
      "remote-convene",
      "PATH",
      "where Convene is on the other hosts (default: where it is here)"),
  STAGE_CONVENE(
      Topic.HOSTS,
      "stage-convene",
      "",
      "copy Convene over ssh to each host that lacks it, into ~/.cache"),
  RENDEZVOUS(
      Topic.HOSTS,
      "rendezvous",
      "HOST:PORT",
      "start no other host: they run Convene themselves, and meet the Head on HOST"),
  SECRET_FILE(
      Topic.HOSTS, "secret-file", "FILE", "the secret of the rendezvous, of 32 bytes or more"),
  HOST_COUNT(
      Topic.HOSTS, "host-count", "N", "how many hosts run this command, the Head's included"),
  HOST_INDEX(
      Topic.HOSTS,
      "host-index",
      "N",
      "this host's place among them, from 0 (default: $JOB_COMPLETION_INDEX)"),
  IFACE(
      Topic.HOSTS,
      "iface",
      "NAME",
      "the interface or subnet for Convene's links and the MPI's TCP; ^A,B keeps links off these"),
  PORTS(Topic.HOSTS, "ports", "A-B", "the ports that other hosts may listen on for their links"),
  FAN_OUT(
      Topic.HOSTS,
      "fan-out !tree-width !branch-count",
      "N",
      "how many hosts each host starts and links to (default: 32)"),
  NO_TREE(Topic.HOSTS, "no-tree", "", "start and link to all hosts from this one"),
  START_TIMEOUT(
      Topic.HOSTS, "start-timeout", "TIME", "how long a host may take to start (default: 60s)"),
  HOST_TIMEOUT(Topic.HOSTS, "host-timeout", "TIME", "how long a host may be silent (default: 15s)"),
  PLUGIN(Topic.HOSTS, "plugin", "JAR", "load launch plugins from JAR, which must be on every host"),

  POOL(Topic.POOLS, "pool", "NAME", "run in this lasting pool, once it has free slots"),
  DETACH(
      Topic.POOLS,
      "detach",
      "",
      "leave the job with the pool and print its id; output goes to convene-ID.out and .err"),

  EACH(
      Topic.SUBCOMMAND,
      "each",
      "NAME=VALUES",
      "run each line with {NAME} as each of A,B,... or FIRST..LAST[..STEP]"),
  PARAMETERS(
      Topic.SUBCOMMAND,
      "params",
      "FILE",
      "run each line for each row of a CSV table, whose header has the names"),
  OUTPUT_DIRECTORY(Topic.SUBCOMMAND, "output-dir", "DIR", "keep each job's output in DIR"),
  NO_EMPTY_FILES(
      Topic.SUBCOMMAND, "no-empty-files", "", "leave out the files there that would be empty"),
  RETRIES(Topic.SUBCOMMAND, "retries", "N", "try a job that fails up to N more times"),
  HALT(Topic.SUBCOMMAND, "halt", "N", "start no more jobs once N have failed"),
  LOG(Topic.SUBCOMMAND, "log", "FILE", "add a line of JSON to FILE for each attempt"),
  RESUME(Topic.SUBCOMMAND, "resume", "", "skip the jobs that the log shows as passed"),
  STOP_BEFORE(
      Topic.SUBCOMMAND,
      "stop-before",
      "TIME",
      "start no job this close to the end of the Slurm allocation"),

  IMAGE(Topic.SUBCOMMAND, "image", "IMAGE", "the container image, which has convene on its PATH"),
  PODS(Topic.SUBCOMMAND, "pods", "N", "run the job on N pods"),
  POD_CPUS(
      Topic.SUBCOMMAND, "cpus-per-pod", "N", "give each pod N CPUs, and so N slots (default: 1)"),
  POD_MEMORY(
      Topic.SUBCOMMAND,
      "mem-per-pod",
      "SIZE",
      "give each pod this much memory, /dev/shm included (default: 2G)"),
  POD_GPUS(
      Topic.SUBCOMMAND,
      "gpus-per-pod",
      "[RESOURCE=]N",
      "give each pod N GPUs (default RESOURCE: nvidia.com/gpu)"),
  VOLUME(
      Topic.SUBCOMMAND,
      "volume",
      "CLAIM:DIR",
      "mount this PersistentVolumeClaim at DIR in each pod"),
  RUN_AS(Topic.SUBCOMMAND, "run-as", "UID", "the pods' user id and group id (default: 1000)"),

  FULL(Topic.SUBCOMMAND, "full", "", "also print the ranks' whole stacks, merged into a tree"),
  ONCE(Topic.SUBCOMMAND, "once", "", "print one reading, and end"),
  SOME_RANKS(Topic.SUBCOMMAND, "rank ranks", "RANKS", "only these ranks, such as 0,2-3"),
  SIGNAL(Topic.SUBCOMMAND, "signal", "SIGNAL", "send this signal in place of ending the job"),

  FROM(Topic.SUBCOMMAND, "from", "TIME", "begin the timelines so long after the first rank began"),
  TO(Topic.SUBCOMMAND, "to", "TIME", "end them then; the totals are always of the whole job"),
  TYPES(Topic.SUBCOMMAND, "types", "A,B,...", "the type of each item of a non-described buffer"),

  DIALECT(
      Topic.OTHER,
      "dialect",
      "NAME",
      "follow openmpi4, openmpi5, mpich or intel exactly; or openmpi or hydra"),
  ALWAYS(
      Topic.OTHER,
      "allow-run-as-root noprefix disable-recovery get-stack-traces report-state-on-timeout fwd-environment !disable-x !pmi-port !enable-auto-cleanup !ordered-output !noconf",
      "",
      "accepted, since Convene does so anyway"),
  NO_CONFIG(Topic.OTHER, "no-config", "", "skip the site's and your file of default options"),
  QUIET(Topic.OTHER, "q quiet", "", "say nothing but why a job failed"),
  VERBOSE(Topic.OTHER, "v verbose", "", "say what Convene does"),
  HELP(Topic.OTHER, "h help", "", "show this help"),
  VERSION(Topic.OTHER, "V version !info", "", "show the version"),

  /** Another launcher's setting that has no effect. It has no name; see {@link Setting#ignored}. */
  IGNORED(Topic.OTHER, "", "REASON", "");

  /** The headings of the help. */
  enum Topic {
    /** The options that {@code run} does not accept. */
    SUBCOMMAND("Options"),
    PROGRAM("For each program"),
    PLACEMENT("Placement"),
    HARDWARE("GPUs, threads and memory"),
    ENVIRONMENT("Environment"),
    STREAMS("Input and output"),
    SUPERVISION("Supervision"),
    TRACING("Tracing"),
    JVM("JVM programs"),
    STAGING("Staging"),
    HOSTS("Other hosts"),
    POOLS("Pools"),
    OTHER("Other");

    final String title;

    Topic(String title) {
      this.title = title;
    }
  }

  /**
   * The names that have been found, since a batch asks for the same few on every line. To enter all
   * names at the start would slow every launch.
   */
  private static final Map<String, Option> FOUND = new ConcurrentHashMap<>();

  final Topic topic;
  final List<String> names;
  final String help;

  /** The names of its values, separated by a blank. */
  final String values;

  private final String markedNames;
  private final int arity;

  Option(Topic topic, String names, String values, String help) {
    this.topic = topic;
    this.names = names.isEmpty() ? List.of() : List.of(names.replace("!", "").split(" ", -1));
    this.markedNames = names;
    this.values = values;
    this.arity = values.isEmpty() ? 0 : values.indexOf(' ') < 0 ? 1 : 2;
    this.help = help;
  }

  static Optional<Option> named(String name) {
    Option found = FOUND.get(name);
    if (found != null) {
      return Optional.of(found);
    }
    for (Option option : values()) {
      if (option.names.contains(name)) {
        FOUND.put(name, option);
        return Optional.of(option);
      }
    }
    return Optional.empty();
  }

  /** Whether it is a launch option, which {@code run} accepts. */
  public boolean isForJob() {
    return topic != Topic.SUBCOMMAND;
  }

  boolean isForBatchLine() {
    return this == APP_FILE
        || (isForJob()
            && !isForOneJob()
            && !isFixedAtPoolStart()
            && this != POOL
            && this != FORWARD_SIGNALS
            && this != EVENT_LOG
            && this != NO_CONFIG);
  }

  /** Whether it cannot apply to many jobs at once, or to a job that runs unattended. */
  boolean isForOneJob() {
    return switch (this) {
      case APP_FILE,
          DRY_RUN,
          TOPOLOGY,
          DETACH,
          DEBUG_RANK,
          STDIN,
          XML,
          JSON,
          HELP,
          VERSION,
          ALLOW_TOOLS,
          SYSTEM_SERVER,
          DISPLAY_ALLOCATION ->
          true;
      default -> topic == Topic.TRACING || isForRendezvous();
    };
  }

  public boolean isForRendezvous() {
    return this == RENDEZVOUS || this == SECRET_FILE || this == HOST_COUNT || this == HOST_INDEX;
  }

  /** Whether it says which hosts a pool has, or how they are reached. */
  boolean isForPoolStart() {
    return switch (this) {
      case HOSTS,
          HOST_RANGES,
          HOSTFILE,
          DEFAULT_HOSTFILE,
          DEFAULT_SLOTS,
          NO_LOCAL,
          DIALECT,
          IGNORED ->
          true;
      case NO_CONFIG -> true;
      case HOST_COUNT, HOST_INDEX -> false;
      default -> isFixedAtPoolStart();
    };
  }

  /** Whether a job in a pool cannot set it, because the hosts are already linked. */
  public boolean isFixedAtPoolStart() {
    return topic == Topic.HOSTS || this == ALLOW_TOOLS || this == SYSTEM_SERVER;
  }

  int arity() {
    return arity;
  }

  boolean isHydraOnly(String name) {
    return markedNames.indexOf('!') >= 0 && (markedNames + " ").contains("!" + name + " ");
  }

  /** Its names and values, as the help shows them. */
  String usage() {
    return (String.join(", ", names.stream().map(this::dashed).toList()) + " " + values).strip();
  }

  /** One of its names, with the dashes that it usually has. */
  String dashed(String name) {
    return ((name.length() <= 2 && this != TO) || isHydraOnly(name) ? "-" : "--") + name;
  }
}
