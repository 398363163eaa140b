package dev.convene.runtime.launch.link;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Output;
import dev.convene.runtime.job.StreamName;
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
  private static final NodeSetup SETUP =
      new NodeSetup(1, List.of(HostEntry.of("a"), HostEntry.of("b")), Access.DEFAULT, Map.of());

  @Test
  void messagesPassInOrderAndAClosedLinkIsReported() throws Exception {
    LinkListener listener = listener(List.of(), Duration.ofMinutes(1));
    Link parent = new LinkConnector(listener.address("b"), SECRET, SETUP).link().join();
    LinkListener.ParentLink parentLink = listener.await().orElseThrow();
    BlockingQueue<Object> received = listen(parent);

    parentLink.link().send(new Message.Wrote(3, new Output(70_000, StreamName.STDERR, SECRET)));
    parentLink.link().send(new Message.PoolNotice("after"));

    assertThat(parentLink.setup()).isEqualTo(SETUP);
    assertThat(received.take())
        .usingRecursiveComparison()
        .isEqualTo(new Message.Wrote(3, new Output(70_000, StreamName.STDERR, SECRET)));
    assertThat(received.take()).isEqualTo(new Message.PoolNotice("after"));
    parentLink.link().close();
    assertThat(received.take()).isEqualTo("Convene's process there has ended");
  }

  @Test
  void peerWithAnotherSecretIsDroppedAndTheParentStillGetsIn() throws Exception {
    LinkListener listener = listener(List.of(), Duration.ofMinutes(1));
    NodeSetup forged = new NodeSetup(0, SETUP.hosts(), Access.DEFAULT, Map.of());
    Link impostor = new LinkConnector(listener.address("b"), new byte[32], forged).link().join();
    assertThat(listen(impostor).take()).isInstanceOf(String.class);

    Link parent = new LinkConnector(listener.address("b"), SECRET, SETUP).link().join();

    LinkListener.ParentLink parentLink = listener.await().orElseThrow();
    assertThat(parentLink.setup()).isEqualTo(SETUP);
    parent.close();
    parentLink.link().close();
  }

  @Test
  void connectorSaysWhatHappenedAtEachAddress() throws JobException {
    LinkListener listener = listener(List.of(), Duration.ofMinutes(1));
    NodeAddress own = listener.address("b");
    NodeAddress other =
        new NodeAddress(own.version(), "c", own.id() + 1, own.port(), List.of("127.0.0.1", "junk"));

    assertThatThrownBy(new LinkConnector(other, SECRET, SETUP).link()::join)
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

  private static LinkListener listener(List<Integer> ports, Duration limit) throws JobException {
    return new LinkListener(new ListenSettings(SECRET, Optional.of("127.0.0.1"), ports, limit));
  }

  /** Its messages, and then why it was lost. */
  private static BlockingQueue<Object> listen(Link link) {
    BlockingQueue<Object> received = new LinkedBlockingQueue<>();
    link.listen(received::add, received::add);
    return received;
  }
}
