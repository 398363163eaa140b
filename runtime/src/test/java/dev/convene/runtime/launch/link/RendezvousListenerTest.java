package dev.convene.runtime.launch.link;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.Rendezvous;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The Head's port, on loopback, with right and wrong callers. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class RendezvousListenerTest {
  private static final byte[] SECRET = "s".repeat(32).getBytes(US_ASCII);
  private static final CheckIn.Answer WAIT = new CheckIn.Wait(Duration.ofSeconds(1));
  private static final Duration LONG = Duration.ofMinutes(5);
  private static final int HELLO_SIZE = 37;

  private final List<CheckIn> heard = new CopyOnWriteArrayList<>();
  private final List<Socket> sockets = new ArrayList<>();
  private RendezvousListener listener = listen(LONG);

  RendezvousListenerTest() throws JobException {}

  @AfterEach
  void close() {
    sockets.forEach(EncryptedSocket::close);
    listener.close();
  }

  @Test
  void anotherSecretOrVersionIsToldSoAndNeverReachesTheHead() throws IOException {
    assertThat(new RendezvousConnector(at(new byte[32]), LONG).call(host(1)))
        .isInstanceOfSatisfying(
            CheckIn.Taken.class, taken -> assertThat(taken.reason()).contains("another secret"));
    assertThat(listener.lastTurnedAway()).contains("a caller at 127.0.0.1 has another secret");
    assertThat(new RendezvousConnector(at(SECRET), LONG, "0.0.1+x").call(host(1)))
        .isInstanceOfSatisfying(
            CheckIn.Refused.class,
            refused -> assertThat(refused.reason()).contains(NodeAddress.OWN_VERSION, "0.0.1+x"));
    assertThat(heard).isEmpty();

    assertThat(new RendezvousConnector(at(SECRET), LONG).call(host(1))).isEqualTo(WAIT);
    assertThat(heard).containsExactly(host(1));
  }

  @Test
  void damagedInputGetsNothingThatIsSealed() throws IOException {
    Random random = new Random(1);
    for (int round = 0; round < 50; round++) {
      byte[] noise = new byte[random.nextInt(200)];
      random.nextBytes(noise);
      if (noise.length > 40 && round % 2 == 0) {
        ByteBuffer.wrap(noise).putInt(LinkListener.NONCE_SIZE, random.nextInt(noise.length));
      }
      Socket socket = connect("127.0.0.1");
      socket.getOutputStream().write(noise);
      socket.shutdownOutput();
      assertThat(bytesUntilTheEnd(socket)).isLessThanOrEqualTo(Integer.BYTES);
    }
    assertThat(heard).isEmpty();
  }

  @Test
  void idleConnectionsCloseOnlyThoseOfTheirOwnAddress() throws IOException {
    Socket slow = new Socket(InetAddress.getLoopbackAddress(), listener.address().getPort());
    sockets.add(slow);
    CheckInSocket call = CheckInSocket.ofCaller(slow, SECRET);
    List<Socket> idle = new ArrayList<>();
    while (idle.size() < 3 * OpenConnections.MAX) {
      idle.add(connect("127.0.0.2"));
    }

    for (Socket closed : idle.subList(0, 2 * OpenConnections.MAX + 1)) {
      assertThat(bytesUntilTheEnd(closed)).isZero();
    }
    call.send(NodeAddress.OWN_VERSION, RecordCodec.encode(CheckIn.class, host(1)));
    assertThat(call.receive(NodeAddress.OWN_VERSION, CheckIn.Answer.class)).isEqualTo(WAIT);
  }

  @Test
  void idleConnectionsFromManyAddressesKeepNoHostOut() throws IOException {
    for (int last = 2; last < 2 + OpenConnections.MAX; last++) {
      connect("127.0.0." + last);
    }

    assertThat(new RendezvousConnector(at(SECRET), LONG).call(host(1))).isEqualTo(WAIT);
    assertThat(bytesUntilTheEnd(sockets.getFirst())).isZero();
  }

  @Test
  void aConnectionEndsAtItsTimeLimit() throws IOException, JobException {
    listener.close();
    listener = listen(Duration.ofMillis(100));

    try (Socket socket =
        new Socket(InetAddress.getLoopbackAddress(), listener.address().getPort())) {
      assertThat(bytesUntilTheEnd(socket)).isLessThanOrEqualTo(HELLO_SIZE);
    }
  }

  @Test
  void aPortInUseIsNamed() {
    assertThatThrownBy(() -> new RendezvousListener(at(SECRET), _ -> WAIT))
        .hasMessage("cannot listen at --rendezvous " + at(SECRET) + ": address already in use");
  }

  @Test
  @Tag("long")
  void aThousandHostsCheckInAtOnce() throws InterruptedException {
    List<Callable<CheckIn.Answer>> hosts =
        IntStream.range(0, 1000)
            .<Callable<CheckIn.Answer>>mapToObj(n -> () -> callUntilAnswered(host(n)))
            .toList();
    try (ExecutorService threads = Executors.newFixedThreadPool(200)) {
      assertThat(threads.invokeAll(hosts)).allMatch(answer -> answer.resultNow().equals(WAIT));
    }
    assertThat(heard.stream().distinct()).hasSize(1000);
  }

  private CheckIn.Answer callUntilAnswered(CheckIn host) throws InterruptedException {
    while (true) {
      try {
        return new RendezvousConnector(at(SECRET), LONG).call(host);
      } catch (IOException closedForAnother) {
        Thread.sleep(250);
      }
    }
  }

  private RendezvousListener listen(Duration callLimit) throws JobException {
    return new RendezvousListener(
        new Rendezvous("127.0.0.1", 0, SECRET),
        callLimit,
        host -> {
          heard.add(host);
          return WAIT;
        });
  }

  private Rendezvous at(byte[] secret) {
    return new Rendezvous("127.0.0.1", listener.address().getPort(), secret);
  }

  /** Returns when the listener has accepted the connection, and has greeted it. */
  private Socket connect(String from) throws IOException {
    Socket socket =
        new Socket(
            listener.address().getAddress(),
            listener.address().getPort(),
            InetAddress.ofLiteral(from),
            0);
    sockets.add(socket);
    assertThat(socket.getInputStream().readNBytes(HELLO_SIZE)).hasSize(HELLO_SIZE);
    return socket;
  }

  private static int bytesUntilTheEnd(Socket socket) throws IOException {
    InputStream in = socket.getInputStream();
    int count = 0;
    try {
      while (in.read() >= 0) {
        count++;
      }
    } catch (SocketException expected) {
      // A close with unread input is a reset.
    }
    return count;
  }

  private static CheckIn host(int number) {
    NodeAddress address = new NodeAddress("1", "h" + number, number, 1, List.of("127.0.0.1"));
    return new CheckIn(address, new CheckIn.ForJob(2, OptionalInt.empty()));
  }
}
