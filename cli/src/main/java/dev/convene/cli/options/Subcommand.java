package dev.convene.cli.options;

import static java.util.Comparator.comparing;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The table of subcommands. The parser, {@code --help}, the manual page and docs/options.md all
 * read it. To add one, add a row and a case in {@link #accepts}; the compiler then asks for its
 * case in {@code Main}.
 */
public enum Subcommand {
  RUN(
      "run",
      "PROGRAM [ARGS] [: OPTIONS PROGRAM [ARGS]]...",
      "-n 4 ./solver in.dat",
      """
      Runs PROGRAM as the ranks of one parallel job.
      It may be built with any MPI, or be a .java or .jar file. Options are those of
      mpirun and mpiexec, with one dash or two. A TIME is in seconds, or ends in ms,
      s, m, h or d, or is [[D:]H:]M:S."""),
  POOL(
      "pool",
      "start|stop|status|log|grow|join|drain|wait|serve [NAME]",
      "start lab -H node1:32,node2:32",
      "Manages lasting pools: hosts that stay up to run many jobs."),
  POOL_START(
      "pool start",
      "[NAME]",
      "lab -H node1:32,node2:32",
      "Starts a pool, and returns when every host is up or has failed.\nThe default NAME is 'default'."),
  POOL_STOP(
      "pool stop",
      "[NAME]",
      "lab",
      "Stops a pool, and ends its jobs.\nWith no NAME, it stops the only pool, or else 'default'."),
  POOL_STATUS(
      "pool status",
      "[NAME]",
      "lab --json",
      "Shows a pool's hosts, slots and numbers of jobs.\nWith no NAME, it shows every pool."),
  POOL_LOG(
      "pool log",
      "[NAME]",
      "lab",
      """
      Shows what has happened to a pool's hosts and jobs.
      It works after the pool has ended too. The default NAME is 'default'."""),
  POOL_GROW(
      "pool grow",
      "[NAME]",
      "lab -H node3:32,node4:32",
      """
      Adds hosts to a pool, or brings back lost or drained ones.
      It returns when each is up or has failed. The default NAME is 'default'."""),
  POOL_JOIN(
      "pool join",
      "[NAME]",
      "lab --rendezvous node1:7400 --secret-file secret",
      """
      Adds this host to a pool that was started with --rendezvous.
      It runs until the pool stops or the host is drained. A NAME must be the pool's."""),
  POOL_DRAIN(
      "pool drain",
      "NAME HOST...",
      "lab node2",
      """
      Takes hosts out of a pool, once their jobs have ended.
      It returns at once, and 'convene pool status' shows when they are drained."""),
  POOL_WAIT(
      "pool wait",
      "JOB...",
      "lab.2 lab.3",
      """
      Waits for detached jobs, and ends with the status of the first that failed.
      It works after a job has ended too, while its pool runs."""),
  POOL_SERVE(
      "pool serve",
      "",
      "-H node1:32,node2:32",
      """
      Runs jobs for a program that speaks JSON Lines on stdin and stdout.
      It has a pool of its own, or uses --pool NAME. The end of stdin ends its jobs."""),
  BATCH(
      "batch",
      "FILE",
      "-n 4 --retries 1 --log sweep.log jobs.txt",
      """
      Runs each line of FILE as a job, as slots come free.
      A FILE of - is stdin. Launch options given here apply to every line.
      With --each or --params, the words after -- can be the only line, with no FILE."""),
  KUBERNETES(
      "kubernetes",
      "-- [LAUNCH OPTIONS] PROGRAM [ARGS]",
      "--image solver:1 --pods 4 --cpus-per-pod 8 -- ./solver in.dat",
      """
      Prints the manifests that run a job on Kubernetes.
      They are for 'kubectl apply -f -'. The log of pod 0 has the job's output."""),
  PS(
      "ps",
      "[JOB]",
      "lab.2",
      "Lists your jobs, or the ranks of JOB.\nJOB may be a Slurm job id. ID/ lists the jobs in that Slurm job."),
  TOP(
      "top",
      "[JOB]",
      "--once lab.2",
      "Shows the CPU, GPU and memory use of a job's ranks and hosts.\nJOB may be a Slurm job id."),
  WHY(
      "why",
      "[JOB]",
      "lab.2",
      "Says where each rank of a job is, and what it waits for.\nJOB may be a Slurm job id."),
  ATTACH("attach", "[JOB]", "--rank 0,2-3 --tag-output lab.2", "Shows a job's output from now on."),
  RELEASE("release", "[JOB]", "lab.2", "Lets the ranks of a job that has --hold continue."),
  KILL(
      "kill",
      "[JOB]",
      "--signal USR1 --rank 0 lab.2",
      "Ends a job, or sends a signal to its ranks."),
  TOPOLOGY(
      "topology",
      "[PROGRAM [ARGS]]",
      "-n 4 --gpus-per-rank 1 ./solver",
      """
      Draws this host's cores, caches, memory, GPUs and network cards.
      With launch options, it also shows where that job's ranks would sit."""),
  DOCTOR(
      "doctor",
      "[PROGRAM]",
      "-H node1,node2 ./solver",
      """
      Looks for what makes jobs fail, here or on the given hosts.
      Each finding says what to do. It ends with 1 if there is a problem."""),
  TRACE(
      "trace",
      "DIR",
      "--from 10s --to 12s traces",
      """
      Makes a report from the logs that --trace DIR has left.
      It writes report.html, trace.json and summary.json to DIR."""),
  BUFFER(
      "buffer",
      "FILE",
      "--types INT32,STRING packed.bin",
      """
      Prints a buffer in Open MPI's DSS format as JSON Lines.
      Each item is one line. A FILE of - is stdin."""),
  INSTALL_MPIRUN(
      "install-mpirun",
      "DIR",
      "--dialect openmpi5 ~/bin",
      """
      Makes mpirun, mpiexec and their aliases in DIR, as links to Convene.
      They follow the launcher that is now on PATH, or the one that --dialect names."""),
  COMPLETION(
      "completion",
      "bash|zsh",
      "bash",
      "Prints a script that lets a shell complete these commands.");

  /** What the user types after {@code convene}. */
  final String words;

  final String operands;
  final String example;

  /** Its first line is the summary in the list of subcommands. */
  final String description;

  Subcommand(String words, String operands, String example, String description) {
    this.words = words;
    this.operands = operands;
    this.example = "convene " + words + " " + example;
    this.description = description;
  }

  public static Optional<Subcommand> named(String words) {
    for (Subcommand subcommand : values()) {
      if (subcommand.words.equals(words)) {
        return Optional.of(subcommand);
      }
    }
    return Optional.empty();
  }

  boolean accepts(Option option) {
    return option == Option.HELP
        || switch (this) {
          case RUN -> option.isForJob();
          case POOL -> POOL_START.accepts(option) || POOL_STATUS.accepts(option);
          case POOL_START -> option.isForPoolStart() || option == Option.QUIET;
          case POOL_STOP, POOL_DRAIN -> option == Option.QUIET;
          case POOL_GROW ->
              List.of(Option.HOSTS, Option.HOST_RANGES, Option.HOSTFILE, Option.QUIET)
                  .contains(option);
          case POOL_JOIN ->
              List.of(
                      Option.RENDEZVOUS,
                      Option.SECRET_FILE,
                      Option.DEFAULT_SLOTS,
                      Option.IFACE,
                      Option.PORTS,
                      Option.START_TIMEOUT,
                      Option.QUIET)
                  .contains(option);
          case POOL_SERVE -> option.isForJob() && !option.isForOneJob();
          case KUBERNETES ->
              List.of(
                      Option.IMAGE,
                      Option.PODS,
                      Option.JOB_NAME,
                      Option.POD_CPUS,
                      Option.POD_MEMORY,
                      Option.POD_GPUS,
                      Option.VOLUME,
                      Option.RUN_AS)
                  .contains(option);
          case POOL_STATUS, POOL_LOG, PS -> option == Option.JSON;
          case WHY -> option == Option.JSON || option == Option.FULL;
          case BATCH ->
              (option.isForJob() && !option.isForOneJob())
                  || List.of(
                          Option.EACH,
                          Option.PARAMETERS,
                          Option.OUTPUT_DIRECTORY,
                          Option.NO_EMPTY_FILES,
                          Option.HALT,
                          Option.DRY_RUN,
                          Option.RETRIES,
                          Option.LOG,
                          Option.RESUME,
                          Option.STOP_BEFORE)
                      .contains(option);
          case TOPOLOGY ->
              option.isForJob()
                  && !option.isForRendezvous()
                  && !List.of(
                          Option.POOL,
                          Option.DETACH,
                          Option.DRY_RUN,
                          Option.XML,
                          Option.DISPLAY_ALLOCATION)
                      .contains(option);
          case DOCTOR ->
              option == Option.JSON
                  || (option.isForPoolStart()
                      && !option.isForRendezvous()
                      && option != Option.ALLOW_TOOLS
                      && option != Option.SYSTEM_SERVER);
          case TOP -> option == Option.JSON || option == Option.ONCE;
          case ATTACH ->
              option.topic == Option.Topic.STREAMS
                  ? option != Option.PTY && option != Option.MERGE && option != Option.SHOW_RANKS
                  : option == Option.SOME_RANKS || option == Option.QUIET;
          case POOL_WAIT, RELEASE, COMPLETION -> false;
          case INSTALL_MPIRUN -> option == Option.DIALECT;
          case KILL -> option == Option.SIGNAL || option == Option.SOME_RANKS;
          case TRACE -> option == Option.FROM || option == Option.TO;
          case BUFFER -> option == Option.TYPES;
        };
  }

  /** The options that it accepts, in the order of the help. */
  List<Option> options() {
    return Stream.of(Option.values())
        .filter(option -> accepts(option) && !option.names.isEmpty())
        .sorted(comparing(option -> option.topic))
        .toList();
  }

  /** The help for an option. A few launch options mean something else in other subcommands. */
  String meaning(Option option) {
    return switch (option) {
      case HELP ->
          this == RUN ? "show the ten most used options; --help all shows all" : option.help;
      case JSON -> this == RUN ? option.help : "print JSON in place of text";
      case TOPOLOGY -> this == RUN ? option.help : "draw the machine in this hwloc XML file";
      case STDIN -> this == RUN || this == TOPOLOGY ? option.help : "give stdin to this rank";
      case QUIET -> this == RUN ? option.help : "say nothing but what has failed";
      case DIALECT -> this == INSTALL_MPIRUN ? "openmpi4, openmpi5, mpich or intel" : option.help;
      case DRY_RUN ->
          this == BATCH ? "print the jobs that would run, and start nothing" : option.help;
      case JOB_NAME ->
          this == KUBERNETES
              ? "the name of the Job, Service and Secret (default: convene)"
              : option.help;
      case RENDEZVOUS ->
          switch (this) {
            case POOL_START -> "listen there for hosts that run 'convene pool join'";
            case POOL_JOIN -> "where the pool listens";
            default -> option.help;
          };
      case DEFAULT_SLOTS ->
          this == POOL_JOIN
              ? "this host's slots (default: the pool's, or one for each core)"
              : option.help;
      default -> option.help;
    };
  }

  String usage() {
    return ("convene " + (this == RUN ? "[run]" : words) + " [OPTIONS] " + operands).strip();
  }

  /** The advice at the end of an error. */
  String seeHelp() {
    return this == RUN ? "see convene --help all" : "see convene " + words + " --help";
  }
}
