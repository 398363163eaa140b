package dev.convene.runtime.launch.link;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.plan.hosts.Tree;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.SecureRandom;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Where a new Node waits for its parent. It speaks first, with its id and a nonce, and opens to the
 * first connection whose answer is sealed with the secret. Then it listens no more.
 */
public final class LinkListener {
  static final int HELLO_SIZE = 24;
  static final int NONCE_SIZE = 16;

  private static final int MAX_STRANGERS = 64;

  /** A parent that has proved itself. */
  public record ParentLink(NodeSetup setup, Link link) {}

  private final ListenSettings listenSettings;
  private final SecureRandom random = new SecureRandom();
  private final long id = random.nextLong();
  private final List<Interfaces.Address> addresses;
  private final ServerSocket listener;
  private final Set<Socket> strangers = new LinkedHashSet<>();
  private final CompletableFuture<ParentLink> parentLink = new CompletableFuture<>();

  public LinkListener(ListenSettings listenSettings) throws JobException {
    this.listenSettings = listenSettings;
    addresses =
        listenSettings.iface().isPresent()
            ? List.of(Interfaces.find(listenSettings.iface().get()))
            : Interfaces.reachable();
    listener =
        listen(
            listenSettings.iface().isPresent() ? addresses.getFirst().address() : null,
            listenSettings.ports());
    Thread.ofPlatform().name("convene-door").daemon().start(this::admit);
  }

  public NodeAddress contact(String host) {
    return new NodeAddress(
        NodeAddress.OWN_VERSION,
        host,
        id,
        listener.getLocalPort(),
        addresses.stream().map(each -> Interfaces.spell(each.address())).toList());
  }

  /** Waits for the parent. Empty if none comes in time, or {@link #giveUp} is called first. */
  public Optional<ParentLink> await() {
    try {
      return Optional.of(
          parentLink
              .orTimeout(listenSettings.startTimeout().toMillis(), TimeUnit.MILLISECONDS)
              .join());
    } catch (CompletionException | CancellationException e) {
      return Optional.empty();
    } finally {
      EncryptedSocket.close(listener);
      dropStrangers(0);
    }
  }

  public void giveUp() {
    parentLink.cancel(false);
  }

  private static ServerSocket listen(@Nullable InetAddress address, List<Integer> ports)
      throws JobException {
    String problem = "";
    for (int port : ports.isEmpty() ? List.of(0) : ports) {
      try {
        return new ServerSocket(port, MAX_STRANGERS, address);
      } catch (IOException e) {
        problem = String.valueOf(e.getMessage());
      }
    }
    throw new JobException(
        "cannot listen" + (ports.isEmpty() ? "" : " on any port of --ports") + ": " + problem);
  }

  private void admit() {
    try {
      while (true) {
        Socket socket = listener.accept();
        synchronized (strangers) {
          // The oldest goes, so that idle connections cannot keep the parent out.
          dropStrangers(MAX_STRANGERS - 1);
          strangers.add(socket);
        }
        Thread.ofPlatform().name("convene-caller").daemon().start(() -> examine(socket));
      }
    } catch (IOException e) {
      parentLink.completeExceptionally(e);
    }
  }

  private void examine(Socket socket) {
    try {
      byte[] nonce = new byte[NONCE_SIZE];
      random.nextBytes(nonce);
      ByteWriter nonces = new ByteWriter().integer(id, Long.BYTES).bytes(nonce);
      socket.getOutputStream().write(nonces.toArray());
      nonces.bytes(socket.getInputStream().readNBytes(NONCE_SIZE));
      EncryptedSocket encrypted =
          new EncryptedSocket(socket, listenSettings.secret(), nonces.toArray(), false);
      NodeSetup setup =
          RecordCodec.decode(NodeSetup.class, encrypted.take(encrypted.next().length()));
      synchronized (strangers) {
        strangers.remove(socket);
      }
      boolean toHead = setup.tree().parent(setup.node()) == Tree.ROOT;
      Link link = new Link(encrypted, setup.access().hostTimeout(), toHead);
      if (parentLink.complete(new ParentLink(setup, link))) {
        return;
      }
    } catch (IOException | MalformedException expected) {
      // A stranger, or one of the parent's other routes. Neither is anybody's concern.
    }
    EncryptedSocket.close(socket);
  }

  private void dropStrangers(int keep) {
    synchronized (strangers) {
      for (Iterator<Socket> each = strangers.iterator(); strangers.size() > keep; each.remove()) {
        EncryptedSocket.close(each.next());
      }
    }
  }
}
