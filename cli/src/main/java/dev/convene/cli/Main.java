package dev.convene.cli;

import dev.convene.cli.batch.BatchCommand;
import dev.convene.cli.buffer.BufferCommand;
import dev.convene.cli.doctor.DoctorCommand;
import dev.convene.cli.doctor.DoctorRank;
import dev.convene.cli.jobs.JobCommands;
import dev.convene.cli.kubernetes.KubernetesCommand;
import dev.convene.cli.options.CommandLine;
import dev.convene.cli.options.Completion;
import dev.convene.cli.options.DefaultOptions;
import dev.convene.cli.options.DialectSettings;
import dev.convene.cli.options.Help;
import dev.convene.cli.options.Option;
import dev.convene.cli.options.Subcommand;
import dev.convene.cli.serve.ServeCommand;
import dev.convene.cli.standin.InstallCommand;
import dev.convene.cli.standin.Singleton;
import dev.convene.cli.standin.SingletonRelay;
import dev.convene.cli.standin.StandIn;
import dev.convene.cli.topology.TopologyCommand;
import dev.convene.cli.trace.TraceCommand;
import dev.convene.runtime.client.console.Console;
import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.client.control.PoolProcess;
import dev.convene.runtime.client.control.RelayServer;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.main.Caller;
import dev.convene.runtime.main.NodeMain;
import dev.convene.runtime.main.PoolMain;
import dev.convene.runtime.os.Crash;
import dev.convene.runtime.os.Threads;
import java.util.List;

/**
 * Runs the subcommand, and turns any failure into a message and a status. The entry point, {@code
 * cli/src/main/c/convene.c}, calls it.
 */
final class Main {
  private Main() {}

  /** Returns the exit status. The process then ends at once, without running shutdown hooks. */
  static int run(byte[][] arguments, byte[][] variables, int[] descriptors) {
    List<String> words = List.of();
    try {
      Threads.PROCESS.start("heap-trimmer", new HeapTrimmer());
      Caller caller = Caller.of(arguments, variables, descriptors);
      words = StandIn.arguments(caller.arguments());
      if (Singleton.isCalling(caller.arguments())) {
        return Singleton.serve(caller, Main::run);
      }
      return switch (words.isEmpty() ? "" : words.getFirst()) {
        case NodeMain.FLAG -> NodeMain.serve(caller);
        case PoolProcess.FLAG -> PoolMain.serve();
        case RelayServer.FLAG -> RelayServer.serve(words.getLast());
        case SingletonRelay.FLAG -> SingletonRelay.serve(caller);
        case DoctorRank.FLAG -> DoctorRank.run(caller);
        case "help" -> print(Help.about(words.subList(1, words.size())));
        default -> run(CommandLine.parse(caller, words));
      };
    } catch (JobException e) {
      if (!Console.isClosedOutput(e.failure())) {
        StandardStreams.sayNow(e.failure().message());
      }
      return e.failure().status();
    } catch (RuntimeException | Error e) {
      Crash crash = new Crash(e);
      StandardStreams.sayNow(crash.failure().message());
      if (words.contains("--verbose")) {
        StandardStreams.sayNow(crash.trace());
      }
      return crash.failure().status();
    }
  }

  private static int run(CommandLine line) throws JobException {
    if (line.all().has(Option.HELP)) {
      return print(help(line));
    } else if (line.all().has(Option.VERSION)) {
      return print(
          "convene "
              + Main.class.getPackage().getImplementationVersion()
              + "\n"
              + StandIn.compatibility(line.dialect()));
    }
    DefaultOptions defaults = DefaultOptions.read(line);
    try {
      return run(DialectSettings.addTo(defaults.addTo(line)), defaults);
    } catch (JobException e) {
      throw defaults.explain(e);
    }
  }

  private static int run(CommandLine line, DefaultOptions defaults) throws JobException {
    return switch (line.subcommand()) {
      case RUN -> RunCommand.run(line, defaults);
      case POOL -> throw PoolCommand.badUsage(line);
      case POOL_START -> PoolCommand.start(line);
      case POOL_STOP -> PoolCommand.stop(line);
      case POOL_STATUS -> PoolCommand.status(line);
      case POOL_LOG -> PoolCommand.log(line);
      case POOL_GROW -> PoolCommand.grow(line);
      case POOL_JOIN -> PoolCommand.join(line);
      case POOL_DRAIN -> PoolCommand.drain(line);
      case POOL_WAIT -> PoolCommand.await(line);
      case POOL_SERVE -> ServeCommand.run(line);
      case BATCH -> BatchCommand.run(line);
      case KUBERNETES -> KubernetesCommand.run(line);
      case PS -> new JobCommands(line).ps();
      case TOP -> new JobCommands(line).top();
      case WHY -> new JobCommands(line).why();
      case ATTACH -> new JobCommands(line).attach();
      case RELEASE -> new JobCommands(line).release();
      case KILL -> new JobCommands(line).kill();
      case TOPOLOGY -> TopologyCommand.run(line);
      case DOCTOR -> DoctorCommand.run(line);
      case TRACE -> TraceCommand.run(line);
      case BUFFER -> BufferCommand.run(line);
      case INSTALL_MPIRUN -> print(InstallCommand.run(line));
      case COMPLETION -> print(Completion.script(line.operand()));
    };
  }

  /** Build scripts search the help of mpirun for a flag, so a stand-in lists them all. */
  private static String help(CommandLine line) {
    List<String> words = line.caller().arguments();
    if (Subcommand.named(words.getFirst()).isPresent()) {
      return Help.of(line.subcommand());
    }
    return StandIn.isRunning() ? Help.all() : Help.about(line.operands());
  }

  /** Prints a command's whole result, and returns the status of success. */
  static int print(String text) throws JobException {
    StandardStreams.print(text);
    return 0;
  }
}
