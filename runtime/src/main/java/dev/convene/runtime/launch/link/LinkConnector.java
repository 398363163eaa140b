package dev.convene.runtime.launch.link;

import dev.convene.buffer.bytes.ByteReader;
import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.os.Threads;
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
 * The parent's end of a new link. It connects to all addresses of a Node at once, since some may be
 * unreachable or lead to another host. It sends nothing to a listener that does not give the Node's
 * id.
 */
public final class LinkConnector {
  private final NodeAddress node;
  private final byte[] secret;
  private final NodeSetup setup;
  private final List<Socket> sockets = new ArrayList<>();
  private final Map<String, String> problems = new ConcurrentSkipListMap<>();
  private final AtomicInteger remaining;
  private final AtomicBoolean connected = new AtomicBoolean();
  private final CompletableFuture<Link> link = new CompletableFuture<>();

  public LinkConnector(NodeAddress node, byte[] secret, NodeSetup setup, Threads threads) {
    this.node = node;
    this.secret = secret;
    this.setup = setup;
    remaining = new AtomicInteger(node.addresses().size());
    for (String address : node.addresses()) {
      sockets.add(new Socket(Proxy.NO_PROXY));
      problems.put(address, "no answer");
    }
    for (int i = 0; i < sockets.size(); i++) {
      Socket socket = sockets.get(i);
      String address = node.addresses().get(i);
      threads.start("link-connect", () -> attempt(socket, address));
    }
  }

  /** The link, once the setup has been sent on it. It fails when every address has failed. */
  public CompletableFuture<Link> link() {
    return link;
  }

  /** What has happened at each address so far, for an error message. */
  public String progress() {
    StringJoiner text = new StringJoiner(", ", "port " + node.port() + " at ", "");
    problems.forEach((address, problem) -> text.add(address + " (" + problem + ")"));
    return text.toString();
  }

  public void cancel() {
    sockets.forEach(EncryptedSocket::close);
  }

  private void attempt(Socket socket, String address) {
    try {
      socket.connect(new InetSocketAddress(InetAddress.ofLiteral(address), node.port()));
      byte[] hello = socket.getInputStream().readNBytes(LinkListener.HELLO_SIZE);
      if (hello.length < LinkListener.HELLO_SIZE
          || new ByteReader(hello).unsigned(Long.BYTES) != node.id()) {
        throw new IOException("something else answers there");
      } else if (!connected.getAndSet(true)) {
        sockets.stream().filter(other -> !other.equals(socket)).forEach(EncryptedSocket::close);
        link.complete(sendSetup(socket, hello));
        return;
      }
    } catch (IOException | IllegalArgumentException e) {
      problems.put(address, String.valueOf(e.getMessage()).toLowerCase(Locale.ROOT));
    }
    EncryptedSocket.close(socket);
    if (remaining.decrementAndGet() == 0) {
      link.completeExceptionally(new IOException(progress()));
    }
  }

  private Link sendSetup(Socket socket, byte[] hello) throws IOException {
    byte[] nonce = new byte[LinkListener.NONCE_SIZE];
    new SecureRandom().nextBytes(nonce);
    socket.getOutputStream().write(nonce);
    EncryptedSocket encrypted =
        new EncryptedSocket(
            socket, secret, new ByteWriter().bytes(hello).bytes(nonce).toArray(), true);
    encrypted.write(Link.SETUP, RecordCodec.encode(NodeSetup.class, setup));
    encrypted.flush();
    return new Link(encrypted, setup.access().hostTimeout(), setup.isInStep());
  }
}
