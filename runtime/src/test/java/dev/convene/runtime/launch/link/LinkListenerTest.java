package dev.convene.runtime.launch.link;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.core.message.Joiner;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.StreamName;
import dev.convene.runtime.os.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A listener, a connector and the link between them, over loopback. */
@Timeout(60)
class LinkListenerTest {
  private static final byte[] SECRET = "thirty-two bytes, known to both.".getBytes(UTF_8);
  private static final NodeSetup SETUP = setup(Access.DEFAULT);

  private final MemoryBudget.Account memory = new MemoryBudget(1 << 30).account();

  @Test
  void aNodeWhoseLoopHangsIsLostAndOneWhoseLoopTurnsIsNot() throws Exception {
    Access usual = Access.DEFAULT;
    Access hasty =
        new Access(
            usual.engine(),
            usual.agent(),
            usual.convene(),
            usual.iface(),
            usual.ports(),
            usual.fanOut(),
            usual.startTimeout(),
            Duration.ofSeconds(2),
            usual.plugins());
    LinkListener listener = listener(List.of(), Duration.ofMinutes(1));
    NodeSetup setup = setup(hasty);
    BlockingQueue<Object> received =
        listen(
            new LinkConnector(listener.address("b"), SECRET, setup, Threads.PROCESS).link().join());
    BlockingQueue<Runnable> loop = new LinkedBlockingQueue<>();
    Link node = listener.await().orElseThrow().link();
    node.start(Threads.PROCESS, loop::add, message -> {}, reason -> {});

    // Seven heartbeats take longer than the time-out.
    for (int heartbeat = 0; heartbeat < 7; heartbeat++) {
      loop.take().run();
    }
    assertThat(received).isEmpty();

    assertThat(received.take()).asString().startsWith("it has been silent for 2 s");
    node.close();
  }

  @Test
  void aMessageForTwoLinksIsEncodedOnceAndCountedUntilBothAreDone() {
    Outgoing outgoing = new Outgoing(new Message.PoolNotice("x".repeat(1000)), 2, memory);

    assertThat(outgoing.bytes()).isSameAs(outgoing.bytes());
    outgoing.done();
    assertThat(memory.held()).isBetween(1000L, 1010L);
    outgoing.done();
    assertThat(memory.held()).isZero();
  }

  @Test
  void anEndThatCrashesSaysWhy() throws Exception {
    LinkListener listener = listener(List.of(), Duration.ofMinutes(1));
    BlockingQueue<Object> received =
        listen(
            new LinkConnector(listener.address("b"), SECRET, SETUP, Threads.PROCESS).link().join());
    Link node = listener.await().orElseThrow().link();
    listen(node);

    node.leave("ran out of memory");

    assertThat(received.take()).isEqualTo("ran out of memory");
    node.close();
  }

  @Test
  void messagesPassInOrderAndAClosedLinkIsReported() throws Exception {
    LinkListener listener = listener(List.of(), Duration.ofMinutes(1));
    Link parent =
        new LinkConnector(listener.address("b"), SECRET, SETUP, Threads.PROCESS).link().join();
    LinkListener.ParentLink parentLink = listener.await().orElseThrow();
    BlockingQueue<Object> received = listen(parent);

    Message wrote = new Message.Wrote(3, new Output(70_000, StreamName.STDERR, SECRET), true);
    listen(parentLink.link());
    parentLink.link().send(new Outgoing(wrote, 1, memory));
    parentLink.link().send(new Outgoing(new Message.PoolNotice("after"), 1, memory));

    assertThat(parentLink.setup()).isEqualTo(SETUP);
    assertThat(received.take()).usingRecursiveComparison().isEqualTo(wrote);
    assertThat(received.take()).isEqualTo(new Message.PoolNotice("after"));
    parentLink.link().close();
    assertThat(received.take()).isEqualTo("Convene's process there has ended");
  }

  @Test
  void peerWithAnotherSecretIsDroppedAndTheParentStillGetsIn() throws Exception {
    LinkListener listener = listener(List.of(), Duration.ofMinutes(1));
    NodeSetup forged = SETUP.forChild(0, Map.of());
    Link impostor =
        new LinkConnector(listener.address("b"), new byte[32], forged, Threads.PROCESS)
            .link()
            .join();
    assertThat(listen(impostor).take()).isInstanceOf(String.class);

    Link parent =
        new LinkConnector(listener.address("b"), SECRET, SETUP, Threads.PROCESS).link().join();

    LinkListener.ParentLink parentLink = listener.await().orElseThrow();
    assertThat(parentLink.setup()).isEqualTo(SETUP);
    parent.close();
    parentLink.link().close();
  }

  @Test
  void aNodeThatCanBeOrphanedTakesALaterParentOnlyWithTheSecret() throws Exception {
    LinkListener listener = listener(List.of(), Duration.ofMinutes(1));
    NodeAddress address = listener.address("c");
    NodeSetup first =
        SETUP.forJoiner(new Joiner(2, 1, HostEntry.of("c"), Optional.empty()), List.of(0, 0, 1));
    NodeSetup second =
        SETUP.forJoiner(new Joiner(3, 0, HostEntry.of("c"), Optional.empty()), List.of(0, 0, 1, 0));
    new LinkConnector(address, SECRET, first, Threads.PROCESS).link().join().close();
    listener.await().orElseThrow().link().close();
    BlockingQueue<LinkListener.ParentLink> later = new LinkedBlockingQueue<>();
    listener.onLaterParent(later::add);

    Link stranger = new LinkConnector(address, new byte[32], first, Threads.PROCESS).link().join();
    assertThat(listen(stranger).take()).isInstanceOf(String.class);
    new LinkConnector(address, SECRET, second, Threads.PROCESS).link().join().close();

    LinkListener.ParentLink parent = later.take();
    assertThat(parent.setup()).isEqualTo(second);
    parent.link().close();
    listener.close();
  }

  @Test
  void connectorSaysWhatHappenedAtEachAddress() throws JobException {
    LinkListener listener = listener(List.of(), Duration.ofMinutes(1));
    NodeAddress own = listener.address("b");
    NodeAddress other =
        new NodeAddress(own.version(), "c", own.id() + 1, own.port(), List.of("127.0.0.1", "junk"));

    assertThatThrownBy(new LinkConnector(other, SECRET, SETUP, Threads.PROCESS).link()::join)
        .hasMessageContainingAll("127.0.0.1 (something else answers there)", "junk (");
    listener.cancel();
    assertThat(listener.await()).isEmpty();
  }

  @Test
  void listenerThatNobodyConnectsToTimesOut() throws JobException {
    assertThat(listener(List.of(), Duration.ofMillis(1)).await()).isEmpty();
  }

  @Test
  void portsThatAreAllTakenAreNamed() throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      assertThatThrownBy(() -> listener(List.of(taken.getLocalPort()), Duration.ofMinutes(1)))
          .hasMessageContaining("cannot listen on any port of --ports");
    }
  }

  @Test
  void addressOfAnyVersionIsFoundInTheOutputOfALogin() {
    NodeAddress nodeAddress =
        new NodeAddress("1.0+a", "b", -7, 5000, List.of("10.0.0.2", "fd00:0:0:0:0:0:0:2"));

    assertThat(NodeAddress.in("Welcome" + nodeAddress + "\r")).contains(nodeAddress);
    assertThat(NodeAddress.in("convene-node 9.0 b {new form}").map(NodeAddress::version))
        .contains("9.0");
    assertThat(NodeAddress.in("You have new mail.")).isEmpty();
  }

  private static NodeSetup setup(Access access) {
    List<HostEntry> hosts = List.of(HostEntry.of("a"), HostEntry.of("b"));
    return NodeSetup.ofRoot(hosts, access, Map.of(), 0, true).forChild(1, Map.of());
  }

  private static LinkListener listener(List<Integer> ports, Duration limit) throws JobException {
    return new LinkListener(new ListenSettings(SECRET, Optional.of("127.0.0.1"), ports, limit));
  }

  /** Its messages, and then why it was lost. */
  private static BlockingQueue<Object> listen(Link link) {
    BlockingQueue<Object> received = new LinkedBlockingQueue<>();
    link.start(Threads.PROCESS, Runnable::run, received::add, received::add);
    return received;
  }
}
