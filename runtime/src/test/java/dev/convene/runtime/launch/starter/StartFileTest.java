package dev.convene.runtime.launch.starter;

import static dev.convene.runtime.job.Access.Engine.PBS;
import static dev.convene.runtime.job.Access.Engine.SSH;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Access;
import dev.convene.runtime.launch.link.ListenSettings;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.launch.starter.FakeProcesses.Command;
import dev.convene.runtime.sim.SimClock;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Starting a Node through a command that lacks streams: real files, in simulated time. */
class StartFileTest implements NodeStartup.Waiter {
  private static final NodeAddress ADDRESS =
      new NodeAddress(NodeAddress.OWN_VERSION, "b", 1, 5000, List.of("127.0.0.1", "127.0.0.2"));

  private final SimClock clock = new SimClock(1);
  private final FakeProcesses processes = new FakeProcesses(clock);
  private final Map<Integer, NodeAddress> addresses = new HashMap<>();
  private final List<String> failures = new ArrayList<>();

  @TempDir Path shared;

  @BeforeEach
  void workInTheSharedDirectory() {
    processes.directory = shared.toString();
  }

  @Test
  void theSecretIsInTheFileAndOnlyAWholeLineIsAnAnswer() {
    String line = ADDRESS + "\n";
    int cut = line.lastIndexOf(' ');
    processes.script =
        command -> {
          assertThat(secretIn(fileOf(command))).isEqualTo(FakeProcesses.SECRET);
          append(command, line.substring(0, cut));
          clock.after(Duration.ofSeconds(1), () -> append(command, line.substring(cut)));
        };

    start(PBS);
    clock.run(Duration.ofMinutes(1));

    assertThat(processes.started.getFirst().stdin).isEmpty();
    assertThat(addresses).isEqualTo(Map.of(1, ADDRESS));
    assertThat(shared).isEmptyDirectory();
  }

  @Test
  void anErrorWrittenJustBeforeTheExitIsQuoted() {
    processes.script =
        command -> {
          append(command, "convene: cannot listen\n");
          command.fail(125, "");
        };

    NodeStartup startup = start(PBS);
    clock.run(Duration.ofMinutes(1));

    assertThat(failures).singleElement().asString().endsWith("  | convene: cannot listen");
    assertThat(startup.isRunning()).isFalse();
    assertThat(shared).isEmptyDirectory();
  }

  @Test
  void aCloseWhileTheFileIsBeingMadeRemovesItAndRunsNothing() {
    NodeStartup startup = start(PBS);
    processes.afterTask = startup::close;
    clock.run(Duration.ofMinutes(1));

    assertThat(processes.started).isEmpty();
    assertThat(startup.isRunning()).isFalse();
    assertThat(shared).isEmptyDirectory();
  }

  @Test
  void aCommandThatCannotBeRunLeavesNoFile() {
    processes.refusal = "there is no pbs_tmrsh";

    start(PBS);
    clock.run(Duration.ofMinutes(1));

    assertThat(failures).containsExactly("cannot start host b: there is no pbs_tmrsh");
    assertThat(shared).isEmptyDirectory();
  }

  @Test
  void aDirectoryThatCannotBeWrittenIsNamed() {
    processes.environment = Map.of("CONVENE_SHARED_DIR", "absent");

    start(PBS);
    clock.run(Duration.ofMinutes(1));

    assertThat(failures)
        .singleElement()
        .asString()
        .contains("cannot create '" + shared + "/absent/", "no such file", "CONVENE_SHARED_DIR");
    assertThat(processes.started).isEmpty();
  }

  @Test
  void aNodeThatFindsNoSettingsIsRunWithAFileOnceOnly() {
    processes.script =
        command -> {
          command.stdout.print(new NodeAddress(ADDRESS.version(), "b", 0, 0, List.of()) + "\n");
          command.fail(125, "no invitation");
        };

    start(SSH);
    clock.run(Duration.ofMinutes(1));

    assertThat(processes.started).hasSize(2);
    assertThat(fileOf(processes.started.getLast())).hasParentRaw(shared);
    assertThat(addresses).isEmpty();
    assertThat(failures).singleElement().asString().endsWith("  | no invitation");
    assertThat(shared).isEmptyDirectory();
  }

  @Override
  public void connect(Map<Integer, NodeAddress> found) {
    addresses.putAll(found);
  }

  @Override
  public void fail(String reason) {
    failures.add(reason);
  }

  @Override
  public void notice(String text) {
    throw new AssertionError(text);
  }

  private NodeStartup start(Access.Engine engine) {
    StarterContext context = processes.context(engine, 0, 2);
    return new NodeStartup(
        context,
        Starter.of(context.access(), context.environment()),
        Map.of(1, context.setup().host(1)),
        List.of(this),
        () -> {});
  }

  private static Path fileOf(Command command) {
    return Path.of(command.spec.command().get(4));
  }

  private static byte[] secretIn(Path path) {
    try (BufferedReader file = Files.newBufferedReader(path)) {
      return RecordCodec.readLine(ListenSettings.class, file).orElseThrow().secret();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void append(Command command, String text) {
    try {
      Files.writeString(fileOf(command), text, APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
