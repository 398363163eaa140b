package dev.convene.runtime.launch.link;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * Calls a Node at all of its addresses side by side, since some lead nowhere and some to another
 * host. Nothing is sent to a listener that does not give the Node's id.
 */
public final class LinkConnector {
  private final NodeAddress nodeAddress;
  private final byte[] secret;
  private final NodeSetup setup;
  private final List<Socket> sockets = new ArrayList<>();
  private final Map<String, String> problems = new ConcurrentSkipListMap<>();
  private final AtomicInteger untried;
  private final AtomicBoolean won = new AtomicBoolean();
  private final CompletableFuture<Link> link = new CompletableFuture<>();

  public LinkConnector(NodeAddress nodeAddress, byte[] secret, NodeSetup setup) {
    this.nodeAddress = nodeAddress;
    this.secret = secret;
    this.setup = setup;
    untried = new AtomicInteger(nodeAddress.addresses().size());
    for (String address : nodeAddress.addresses()) {
      sockets.add(new Socket(Proxy.NO_PROXY));
      problems.put(address, "no answer");
    }
    for (int i = 0; i < sockets.size(); i++) {
      Socket socket = sockets.get(i);
      String address = nodeAddress.addresses().get(i);
      Thread.ofPlatform().name("convene-dial").daemon().start(() -> attempt(socket, address));
    }
  }

  /** The link, on which the greeting has been sent. It fails when every address has. */
  public CompletableFuture<Link> link() {
    return link;
  }

  /** What has become of each address so far. */
  public String progress() {
    StringJoiner text = new StringJoiner(", ", "port " + nodeAddress.port() + " at ", "");
    problems.forEach((address, problem) -> text.add(address + " (" + problem + ")"));
    return text.toString();
  }

  public void cancel() {
    sockets.forEach(EncryptedSocket::close);
  }

  private void attempt(Socket socket, String address) {
    try {
      socket.connect(new InetSocketAddress(InetAddress.ofLiteral(address), nodeAddress.port()));
      byte[] hello = socket.getInputStream().readNBytes(LinkListener.HELLO_SIZE);
      if (hello.length < LinkListener.HELLO_SIZE
          || new ByteReader(hello).unsigned(Long.BYTES) != nodeAddress.id()) {
        throw new IOException("something else answers there");
      } else if (!won.getAndSet(true)) {
        sockets.stream().filter(other -> !other.equals(socket)).forEach(EncryptedSocket::close);
        link.complete(greet(socket, hello));
        return;
      }
    } catch (IOException | IllegalArgumentException e) {
      problems.put(address, String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT));
    }
    EncryptedSocket.close(socket);
    if (untried.decrementAndGet() == 0) {
      link.completeExceptionally(new IOException(progress()));
    }
  }

  private Link greet(Socket socket, byte[] hello) throws IOException {
    byte[] nonce = new byte[LinkListener.NONCE_SIZE];
    new SecureRandom().nextBytes(nonce);
    socket.getOutputStream().write(nonce);
    EncryptedSocket encrypted =
        new EncryptedSocket(
            socket, secret, new ByteWriter().bytes(hello).bytes(nonce).toArray(), true);
    encrypted.write(Link.GREETING, RecordCodec.encode(NodeSetup.class, setup));
    encrypted.flush();
    return new Link(encrypted, setup.access().hostTimeout(), /* toHead= */ false);
  }
}
