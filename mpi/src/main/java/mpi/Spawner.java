package mpi;

import dev.convene.comm.CommException;
import dev.convene.comm.Communicator;
import dev.convene.comm.InterCommunicator;
import dev.convene.pmix.App;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the arguments of {@code MPI_Comm_spawn} into programs for the launcher. */
final class Spawner {
  private Spawner() {}

  static InterCommunicator spawn(
      Communicator comm, int root, Supplier<App[]> programs, int @Nullable [] errorCodes) {
    int outcome = MPI.ERR_SPAWN;
    try {
      InterCommunicator children =
          comm.spawn(root, AtRoot.run(comm, root, programs).orElse(new App[0]));
      outcome = MPI.SUCCESS;
      return children;
    } catch (CommException e) {
      throw new MpiError(MPI.ERR_SPAWN, String.valueOf(e.getMessage()));
    } finally {
      if (errorCodes != null) {
        Arrays.fill(errorCodes, outcome);
      }
    }
  }

  static App[] programs(
      String[] commands, String @Nullable [][] arguments, int[] ranks, Info[] infos) {
    MpiError.checkLength(ranks.length, commands.length, "numbers of ranks");
    MpiError.checkLength(infos.length, commands.length, "infos");
    App[] programs = new App[commands.length];
    for (int i = 0; i < programs.length; i++) {
      String[] words = arguments == null || arguments[i] == null ? new String[0] : arguments[i];
      App program = commands[i].equals("java") ? java(words) : App.of(commands[i], words);
      programs[i] = withHints(withClassPath(program).ranks(ranks[i]), Info.hints(infos[i]));
    }
    return programs;
  }

  /** This JVM's {@code java}, with its modules. The one on the PATH would lack this package. */
  private static App java(String[] arguments) {
    List<String> words = new ArrayList<>(List.of("-XX:-UsePerfData"));
    String modules = System.getProperty("jdk.module.path");
    if (modules != null) {
      words.addAll(List.of("--module-path=" + modules, "--add-modules=ALL-MODULE-PATH"));
    }
    words.addAll(List.of(arguments));
    return App.of(System.getProperty("java.home") + "/bin/java", words.toArray(new String[0]));
  }

  /** The children may start in another directory, so the entries become absolute. */
  private static App withClassPath(App program) {
    return program.env(
        "CLASSPATH",
        Stream.of(System.getProperty("java.class.path", "").split(":", -1))
            .map(entry -> Path.of(entry).toAbsolutePath().toString())
            .collect(Collectors.joining(":")));
  }

  /** MPI says to ignore a key that is not known. */
  private static App withHints(App program, Map<String, String> hints) {
    App result = program;
    for (Map.Entry<String, String> hint : hints.entrySet()) {
      String value = hint.getValue();
      result =
          switch (hint.getKey()) {
            case "host" -> result.hosts(value);
            case "hostfile" -> result.hostfile(Path.of(value));
            case "wdir" -> result.directory(Path.of(value));
            case "map_by" -> result.mapBy(value);
            case "bind_to" -> result.bindTo(value);
            case "env" -> withVariables(result, value);
            default -> result;
          };
    }
    return result;
  }

  private static App withVariables(App program, String lines) {
    App result = program;
    for (String line : lines.lines().toList()) {
      String[] parts = line.split("=", 2);
      if (parts.length < 2) {
        throw new MpiError(MPI.ERR_INFO_VALUE, "'" + line + "' in 'env' is not NAME=VALUE");
      }
      result = result.env(parts[0], parts[1]);
    }
    return result;
  }
}
