package dev.convene.interop.jvm;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jdi.Bootstrap;
import com.sun.jdi.StackFrame;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.connect.Connector;
import com.sun.jdi.event.BreakpointEvent;
import com.sun.jdi.event.ClassPrepareEvent;
import com.sun.jdi.event.Event;
import com.sun.jdi.event.EventSet;
import com.sun.jdi.event.VMStartEvent;
import com.sun.jdi.request.ClassPrepareRequest;
import dev.convene.interop.fixture.Await;
import dev.convene.interop.fixture.Cluster;
import dev.convene.interop.fixture.Outcome;
import dev.convene.interop.fixture.Running;
import dev.convene.interop.fixture.Sandbox;
import dev.convene.interop.fixture.Sandboxed;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code --debug-rank}, with the JDK's debugger interface as an IDE uses it. */
@Sandboxed
class DebugRankTest {
  /** Rank 0 first connects to rank 1 when the file "go" exists. */
  private static final String PROGRAM =
      """
      import dev.convene.comm.Communicator;
      void main() throws Exception {
        try (Communicator world = Communicator.world()) {
          int added = 1;
          while (world.rank() == 0 && !Files.exists(Path.of("go"))) Thread.sleep(10);
          IO.println("sum " + world.allReduce(added, dev.convene.comm.Op.SUM));
        }
      }
      """;

  private static final int BREAKPOINT_LINE = 6;

  @Test
  void aDebuggerStopsARankAndChangesItsVariable(Sandbox sandbox) throws Exception {
    debug(sandbox, Duration.ZERO);
  }

  /** A handshake otherwise has a minute, so only the passing of that time can show this. */
  @Test
  @Tag("long")
  void thePeersWaitAsLongAsTheBreakpointLasts(Sandbox sandbox) throws Exception {
    debug(sandbox, Duration.ofSeconds(65));
  }

  @Test
  void aPortInUseIsRefused(Sandbox sandbox) throws IOException {
    sandbox.write("App.java", PROGRAM);
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Outcome job =
          sandbox.convene("-n 2 --debug-rank 1:" + taken.getLocalPort() + " App.java").run();

      assertThat(job.expect(125).stderr()).contains(taken.getLocalPort() + ", which is in use");
    }
  }

  @Test
  @Tag("long")
  void theCommandThatIsShownReachesARankOnAnotherHost(Sandbox sandbox) {
    sandbox.write("App.java", PROGRAM);
    sandbox.touch("go");
    Cluster cluster = Cluster.shared();
    Running job = cluster.convene(sandbox, "-H host1,host2 --debug-rank 1:15005 App.java").start();
    String forward = "ssh -N -L 15005:127.0.0.1:15005 host2";
    job.awaitStderr(
        "rank 1 on host2 waits for a debugger on port 15005 of its loopback: "
            + forward
            + " & jdb -attach 127.0.0.1:15005");
    Running ssh = cluster.on("host1", sandbox).script("exec " + forward).start();
    ssh.await(
        "the forward",
        () -> cluster.on("host1", sandbox, "grep", ":3A9D ", "/proc/net/tcp").run().status() == 0);

    Running jdb =
        cluster
            .on("host1", sandbox, System.getProperty("java.home") + "/bin/jdb")
            .with("-J-XX:-UsePerfData", "-attach", "127.0.0.1:15005")
            .start();
    jdb.awaitStdout("main[1]").type("cont\n");

    assertThat(job.finish().expect(0).lines()).containsExactly("sum 2", "sum 2");
    jdb.finish();
    ssh.signal("TERM").finish();
  }

  private static void debug(Sandbox sandbox, Duration pause) throws Exception {
    sandbox.write("App.java", PROGRAM);
    Running job =
        sandbox.convene("-n 2 --debug-rank 1 App.java").limit(Await.LIMIT.plus(pause)).start();
    job.await("the notice", () -> job.stderr().endsWith("\n"));
    var notice =
        Pattern.compile("rank 1 on \\S+ waits for a debugger on port (\\d+) ")
            .matcher(job.stderr());
    assertThat(notice.find()).as(job.stderr()).isTrue();
    VirtualMachine rank = attach(notice.group(1));

    ClassPrepareRequest loading = rank.eventRequestManager().createClassPrepareRequest();
    next(rank, VMStartEvent.class);
    loading.addClassFilter("App");
    loading.enable();
    rank.resume();
    var type = next(rank, ClassPrepareEvent.class).referenceType();
    rank.eventRequestManager()
        .createBreakpointRequest(type.locationsOfLine(BREAKPOINT_LINE).getFirst())
        .enable();
    rank.resume();
    StackFrame frame = next(rank, BreakpointEvent.class).thread().frame(0);
    sandbox.touch("go");
    Thread.sleep(pause);
    frame.setValue(frame.visibleVariableByName("added"), rank.mirrorOf(41));
    rank.resume();

    Outcome ended = job.finish().expect(0);
    assertThat(ended.lines()).containsExactly("sum 42", "sum 42");
    assertThat(ended.stderr().lines()).hasSize(1);
  }

  private static VirtualMachine attach(String port) throws Exception {
    AttachingConnector socket =
        Bootstrap.virtualMachineManager().attachingConnectors().stream()
            .filter(connector -> connector.transport().name().equals("dt_socket"))
            .findFirst()
            .orElseThrow();
    Map<String, Connector.Argument> arguments = socket.defaultArguments();
    Map.of("hostname", "127.0.0.1", "port", port)
        .forEach((name, value) -> requireNonNull(arguments.get(name)).setValue(value));
    return socket.attach(arguments);
  }

  private static <T extends Event> T next(VirtualMachine rank, Class<T> kind)
      throws InterruptedException {
    EventSet events = rank.eventQueue().remove(Await.LIMIT.toMillis());
    assertThat(events).as("the next event").isNotNull();
    return kind.cast(events.eventIterator().nextEvent());
  }
}
