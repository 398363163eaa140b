package dev.convene.runtime.client.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.plan.hosts.Rendezvous;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Starts the process of a lasting pool, for {@code convene pool start}.
 *
 * <p>The new process reads its {@link Config} as one line of its stdin. It prints any notices and
 * then {@link #READY}; any other line is an error message. One more byte on its stdin confirms that
 * the command has seen this, and the pool then closes its standard streams. If its stdin ends
 * before that byte, the command was interrupted, and the pool stops.
 */
public final class PoolProcess {
  /** The argument that makes {@code convene} the process of a lasting pool. */
  public static final String FLAG = "--serve-pool";

  /** The line that says that all hosts are up. */
  public static final String READY = "ready";

  /** The start of a line that the command shows to the user. */
  public static final String NOTICE = "notice ";

  /** What the new process needs to know. ssh or srun gets the environment and the directory. */
  public record Config(
      String name,
      Cluster cluster,
      Map<String, String> environment,
      String directory,
      ToolAccess tools,
      Optional<Rendezvous> rendezvous) {}

  private PoolProcess() {}

  /** Runs {@code launcher} as the pool's process, and returns when all its hosts are up. */
  public static void start(String launcher, Config config, Consumer<String> notices)
      throws JobException {
    RunningPools.directoryOf(config.name());
    List<String> errors = new ArrayList<>();
    try {
      Process process = new ProcessBuilder(launcher, FLAG).redirectErrorStream(true).start();
      Writer stdin = process.outputWriter(UTF_8);
      stdin.append(RecordCodec.toLine(Config.class, config)).flush();
      BufferedReader output = process.inputReader(UTF_8);
      for (String line = output.readLine(); line != null; line = output.readLine()) {
        if (line.equals(READY)) {
          stdin.append('\n').close();
          // This pipe ends when the pool has closed its standard streams.
          output.transferTo(Writer.nullWriter());
          return;
        } else if (line.startsWith(NOTICE)) {
          notices.accept(line.substring(NOTICE.length()));
        } else {
          errors.add(line.replaceFirst("^convene: ", ""));
        }
      }
    } catch (IOException e) {
      errors.add("cannot start the pool's process: " + e.getMessage());
    }
    throw new JobException(
        errors.isEmpty()
            ? "the pool's process ended before it was ready"
            : String.join("\n", errors));
  }
}
