package dev.convene.runtime.launch.starter;

import static dev.convene.runtime.job.Access.Engine.GRID_ENGINE;
import static dev.convene.runtime.job.Access.Engine.SLURM;
import static dev.convene.runtime.job.Access.Engine.SSH;
import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.message.Network;
import dev.convene.runtime.job.Exit;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.launch.link.LinkListener;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.Outgoing;
import dev.convene.runtime.os.EventLoop;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.sim.SimClock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Starting and ending children: time-outs in simulated time, and links over loopback. */
@Timeout(60)
class ChildNodesTest implements Network.Listener {
  private final SimClock clock = new SimClock(1);
  private final FakeProcesses processes = new FakeProcesses(clock);

  /** The children's messages, and the reasons why they were lost. */
  private final BlockingQueue<Object> events = new LinkedBlockingQueue<>();

  @Test
  void aSilentCommandIsEndedAtTheStartTimeout() {
    new ChildNodes(processes.context(SSH, 0, 2)).open(1, this);

    clock.run(Duration.ofMinutes(1));

    assertThat(clock.now()).isEqualTo(Duration.ofSeconds(30));
    assertThat(events)
        .singleElement()
        .asString()
        .startsWith("host b did not start within 30")
        .endsWith("no word from Convene there came through ssh; --start-timeout sets that limit");
    assertThat(processes.started.getFirst().signals).contains(Signal.TERM);
  }

  @Test
  void retriesEndAtTheStartTimeoutAndANodeBelowTheRootNamesItself() {
    processes.script = command -> command.fail(255, "No route to host");
    new ChildNodes(processes.context(SSH, 1, 1)).open(2, this);

    clock.run(Duration.ofMinutes(1));

    assertThat(processes.started).hasSize(30);
    assertThat(events.remove()).isInstanceOf(Message.PoolNotice.class);
    assertThat(events)
        .singleElement()
        .asString()
        .contains("host c did not start", "ssh kept failing", "  | No route to host")
        .endsWith("ssh ran on b; --no-tree runs it on the first host alone");
  }

  @Test
  void theRootRunsQrshForASubtreeAndNamesTheHostThatIsLate() {
    NodeAddress address = new NodeAddress(NodeAddress.OWN_VERSION, "b", 1, 1, List.of());
    processes.script =
        command -> command.stdout.print(command.spec.command().contains("b") ? address + "\n" : "");
    new ChildNodes(processes.context(GRID_ENGINE, 0, 1)).open(1, this);

    clock.run(Duration.ofMinutes(1));

    assertThat(processes.started)
        .map(command -> String.join(" ", command.spec.command()))
        .containsExactlyInAnyOrder(
            "qrsh -inherit b /opt/convene --serve-node",
            "qrsh -inherit c /opt/convene --serve-node");
    assertThat(events).singleElement().asString().startsWith("host c did not start within 30");
    assertThat(processes.started).allMatch(command -> command.signals.contains(Signal.TERM));
  }

  @Test
  void aSearchOfPathThatStallsIsNamedAtTheStartTimeout() {
    processes.searchStalls = true;
    new ChildNodes(processes.context(SSH, 0, 2)).open(1, this);

    clock.run(Duration.ofMinutes(1));

    assertThat(events)
        .singleElement()
        .asString()
        .contains("host b did not start", "'/nfs/bin/ssh' on a does not answer");
  }

  @Test
  void anExecThatStallsIsNamedAndKilled() {
    processes.execStalls = true;
    new ChildNodes(processes.context(SSH, 0, 2)).open(1, this);

    clock.run(Duration.ofMinutes(1));

    assertThat(events).singleElement().asString().contains("'/bin/ssh' on a does not answer");
    assertThat(processes.started.getFirst().released).isTrue();
  }

  @Test
  void closeLeavesACommandBehindThatSigkillDoesNotEnd() {
    ChildNodes children = new ChildNodes(processes.context(SSH, 0, 2));
    processes.script =
        command -> {
          command.frozen = true;
          children.close(() -> events.add(clock.now()));
        };
    children.open(1, this);

    clock.run(Duration.ofMinutes(1));

    assertThat(events).containsExactly(Duration.ofSeconds(5));
    assertThat(processes.started.getFirst().signals).contains(Signal.KILL);
  }

  @Test
  void oneSrunServesAllChildrenAndItsFailureLosesEach() {
    processes.script = command -> command.fail(1, "srun: error: Invalid job id");
    ChildNodes children = new ChildNodes(processes.context(SLURM, 0, 2));
    children.open(1, this);
    children.open(2, this);

    clock.run(Duration.ZERO);

    assertThat(processes.started).hasSize(1);
    assertThat(events).hasSize(2).allMatch(reason -> reason.toString().contains("Invalid job id"));
  }

  @Test
  void closeEndsACommandThatStillStartsAndWaitsForIt() {
    ChildNodes children = new ChildNodes(processes.context(SSH, 0, 2));
    processes.script = command -> children.close(() -> events.add("released " + command.released));
    children.open(1, this);

    clock.run(Duration.ofMinutes(1));

    assertThat(events).containsExactly("released true");
    assertThat(processes.started.getFirst().signals).containsExactly(Signal.TERM, Signal.CONT);
  }

  @Test
  void aChildGetsItsSetupAndEarlyMessagesAndItsLossIsReported() throws Exception {
    EventLoop loop = new EventLoop();
    FakeProcesses srun = new FakeProcesses(loop);
    StarterContext context = srun.context(SLURM, 0, 1);
    LinkListener listener = new LinkListener(context.listenSettings());
    NodeAddress grandchild =
        new NodeAddress(NodeAddress.OWN_VERSION, "c", 1, 1, List.of("127.0.0.1"));
    srun.script =
        command -> {
          command.stderr.print("a warning\n");
          command.stdout.print(listener.address("b") + "\n" + grandchild + "\n");
          command.whenStdinCloses = () -> command.exit(Exit.withCode(0));
        };
    ChildNodes children = new ChildNodes(context);
    children.open(1, this);
    children.send(List.of(1), new Message.PoolNotice("early"));
    Thread thread = Thread.ofPlatform().daemon().start(loop::run);

    LinkListener.ParentLink parent = listener.await().orElseThrow();
    Consumer<Message> echo =
        message ->
            parent.link().send(new Outgoing(message, 1, context.platform().memory().account()));
    parent.link().start(Threads.PROCESS, Runnable::run, echo, events::add);

    assertThat(parent.setup().node()).isOne();
    assertThat(parent.setup().addresses()).isEqualTo(Map.of(2, grandchild));
    assertThat(events.take()).isEqualTo(new Message.PoolNotice("early"));
    parent.link().close();
    assertThat(events.take())
        .asString()
        .startsWith("lost host b: ")
        .endsWith("the last words of srun:\n  | a warning");
    loop.soon(() -> children.close(loop::stop));
    thread.join();
    loop.close();
    assertThat(srun.started.getFirst().signals).isEmpty();
  }

  @Test
  void anAddressThatLeadsElsewhereIsNamed() throws JobException, InterruptedException {
    EventLoop loop = new EventLoop();
    FakeProcesses ssh = new FakeProcesses(loop);
    StarterContext context = ssh.context(SSH, 0, 2);
    LinkListener other = new LinkListener(context.listenSettings());
    NodeAddress real = other.address("b");
    NodeAddress wrong =
        new NodeAddress(real.version(), "b", real.id() + 1, real.port(), real.addresses());
    ssh.script = command -> command.stdout.print(wrong + "\n");
    new ChildNodes(context).open(1, this);
    Thread thread = Thread.ofPlatform().daemon().start(loop::run);

    assertThat(events.take())
        .asString()
        .startsWith("Convene started on host b, but no link to it could be made from a: port ")
        .contains("127.0.0.1 (something else answers there)");
    loop.soon(loop::stop);
    thread.join();
    loop.close();
    other.cancel();
    assertThat(other.await()).isEmpty();
  }

  @Override
  public void received(Message message) {
    events.add(message);
  }

  @Override
  public void lost(String reason) {
    events.add(reason);
  }
}
