package dev.convene.runtime.launch.starter;

import static dev.convene.runtime.job.Access.Engine.SLURM;
import static dev.convene.runtime.job.Access.Engine.SSH;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.launch.link.ListenSettings;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.launch.starter.FakeProcesses.Command;
import dev.convene.runtime.sim.SimClock;
import java.io.BufferedReader;
import java.io.StringReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Running a starter's command until its Nodes listen, in simulated time. */
class NodeStartupTest implements NodeStartup.Waiter {
  private final SimClock clock = new SimClock(1);
  private final FakeProcesses processes = new FakeProcesses(clock);
  private final Map<Integer, NodeAddress> addresses = new HashMap<>();
  private final List<String> failures = new ArrayList<>();
  private final List<String> notices = new ArrayList<>();

  @Test
  void theSecretGoesToStdinAndTheAddressIsFoundInAnyOutput() {
    String line = address("an-alias") + "\n";
    processes.script =
        command -> {
          command.stdout.print("Welcome\nno newline" + line.substring(0, 9));
          command.stdout.print(line.substring(9));
        };

    run(SSH, 1);

    Command command = processes.started.getFirst();
    assertThat(command.spec.command()).containsExactly("ssh", "b", "/opt/convene", "--serve-node");
    assertThat(command.spec.environment()).isEqualTo(Map.of("PATH", "/bin"));
    BufferedReader stdin = new BufferedReader(new StringReader(command.stdin));
    assertThat(RecordCodec.readLine(ListenSettings.class, stdin).orElseThrow().secret())
        .isEqualTo(FakeProcesses.SECRET);
    assertThat(addresses).isEqualTo(Map.of(1, address("an-alias")));
  }

  @Test
  void aTemporaryFailureIsRetriedEachSecondWithOneNotice() {
    processes.script =
        command -> {
          if (processes.started.size() <= 3) {
            command.fail(255, "Connection refused");
          } else {
            command.stdout.print(address("b") + "\n");
          }
        };

    run(SSH, 1);

    assertThat(notices)
        .singleElement()
        .asString()
        .startsWith("cannot reach host b yet (Connection refused); trying again for up to 30");
    assertThat(clock.now()).isEqualTo(Duration.ofSeconds(3));
    assertThat(processes.started.subList(0, 3)).allMatch(command -> command.released);
    assertThat(addresses).containsOnlyKeys(1);
    assertThat(failures).isEmpty();
  }

  @Test
  void aRefusedLoginIsNotRetriedAndQuotesSsh() {
    processes.script = command -> command.fail(255, "Permission denied");

    run(SSH, 1);

    assertThat(processes.started).hasSize(1);
    assertThat(failures)
        .containsExactly(
            """
            cannot start host b: ssh exited with code 255 before Convene answered from there
            the last words of ssh:
              | Permission denied""");
  }

  @ParameterizedTest
  @CsvSource({
    "SLURM_JOB_ID, slurm",
    "PBS_NODEFILE, pbs",
    "LSB_MCPU_HOSTS, lsf",
    "PE_HOSTFILE, sge"
  })
  void eachFailureOfSshInAnAllocationNamesItsStarter(String variable, String starter) {
    processes.environment = Map.of(variable, "1");
    processes.script =
        command -> command.fail(255, notices.isEmpty() ? "Connection refused" : "Access denied");
    NodeStartup startup = run(SSH, 1);
    processes.refusal = "there is no ssh";
    run(SSH, 1);

    assertThat(
            List.of(notices.getFirst(), failures.get(0), failures.get(1), startup.timeoutReason()))
        .allMatch(text -> text.endsWith("--starter " + starter + " needs no ssh"));
  }

  @Test
  void aMissingConveneIsNamed() {
    processes.script = command -> command.fail(127, "not found");

    run(SSH, 1);

    assertThat(failures.getFirst())
        .startsWith("cannot start host b: there is no Convene at '/opt/convene'; install it");
  }

  @Test
  void aMissingSshIsNamed() {
    processes.refusal = "there is no ssh";

    run(SSH, 1);

    assertThat(failures).containsExactly("cannot start host b: there is no ssh");
  }

  @Test
  void anotherVersionIsNamedAndItsCommandEnded() {
    processes.script = command -> command.stdout.print("convene-node 9.0 b {new form}\n");

    run(SSH, 1);

    assertThat(failures)
        .singleElement()
        .asString()
        .startsWith("b has Convene 9.0 at '/opt/convene', but this is " + NodeAddress.OWN_VERSION);
    assertThat(processes.started.getFirst().signals).containsExactly(Signal.TERM, Signal.CONT);
    assertThat(addresses).isEmpty();
  }

  @Test
  void srunsNodesAreMatchedByNameAndReportedTogether() {
    processes.script =
        command -> {
          command.stdout.print(address("C") + "\n" + address("unknown") + "\n");
          assertThat(addresses).isEmpty();
          command.stdout.print(address("b") + "\n");
        };

    run(SLURM, 1, 2);

    assertThat(addresses).isEqualTo(Map.of(1, address("b"), 2, address("C")));
  }

  @Test
  void anEndedTaskFailsTheStartOnceItsOwnStderrHasHadTimeToArrive() {
    processes.script =
        command -> {
          command.stdout.print(address("b") + "\n");
          command.stderr.print("srun: error: c: task 1: Exited with exit code 2\n");
          clock.after(Duration.ofMillis(500), () -> command.stderr.print("execve(): no file\n"));
        };

    run(SLURM, 1, 2);

    assertThat(failures)
        .singleElement()
        .asString()
        .startsWith("cannot start host c: there is no Convene at")
        .endsWith("  | execve(): no file");
  }

  @Test
  void losingOneNodeLeavesSrunToTheOthers() {
    processes.script = command -> command.stdout.print(address("b") + "\n" + address("c") + "\n");
    NodeStartup startup = run(SLURM, 1, 2);

    startup.nodeLost(1);

    assertThat(processes.started.getFirst().signals).isEmpty();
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
    notices.add(text);
  }

  private NodeStartup run(Access.Engine engine, int... nodes) {
    StarterContext context = processes.context(engine, 0, 2);
    Map<Integer, HostEntry> hosts = new LinkedHashMap<>();
    IntStream.of(nodes).forEach(node -> hosts.put(node, context.setup().host(node)));
    NodeStartup startup =
        new NodeStartup(
            context,
            Starter.of(context.access(), context.environment()),
            hosts,
            List.of(this),
            () -> {});
    clock.run(Duration.ofMinutes(1));
    return startup;
  }

  private static NodeAddress address(String host) {
    return new NodeAddress(NodeAddress.OWN_VERSION, host, 1, 5000, List.of("127.0.0.1"));
  }
}
