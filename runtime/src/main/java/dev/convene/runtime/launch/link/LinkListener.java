package dev.convene.runtime.launch.link;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.os.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.security.SecureRandom;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A new Node's end of the link to its parent. It sends its id and a nonce to whoever connects. The
 * first peer that answers with a nonce and a {@link NodeSetup} encrypted with the secret is the
 * parent. Then it stops listening, unless the Node {@linkplain NodeSetup#canBeOrphaned can be
 * orphaned}. A later parent proves itself in the same way, and its link has keys of its own.
 */
public final class LinkListener {
  static final int HELLO_SIZE = 24;
  static final int NONCE_SIZE = 16;

  private static final int MAX_UNVERIFIED = 64;

  /** A parent that has shown that it knows the secret. */
  public record ParentLink(NodeSetup setup, Link link) {}

  private final ListenSettings settings;
  private final SecureRandom random = new SecureRandom();
  private final long id = random.nextLong();
  private final List<Interfaces.Address> addresses;
  private final ServerSocket listener;
  private final Set<Socket> unverified = new LinkedHashSet<>();
  private final CompletableFuture<ParentLink> parent = new CompletableFuture<>();
  private final CompletableFuture<Consumer<ParentLink>> laterParents = new CompletableFuture<>();

  public LinkListener(ListenSettings settings) throws JobException {
    this.settings = settings;
    Optional<String> iface = settings.iface().filter(name -> !Interfaces.excludes(name));
    addresses =
        iface.isPresent()
            ? List.of(Interfaces.find(iface.get()))
            : Interfaces.reachable(settings.iface().orElse("^").substring(1));
    listener = listen(iface.isPresent() ? addresses.getFirst().address() : null, settings.ports());
    Threads.PROCESS.start("link-accept", this::accept, parent::completeExceptionally);
  }

  public NodeAddress address(String host) {
    return new NodeAddress(
        NodeAddress.OWN_VERSION,
        host,
        id,
        listener.getLocalPort(),
        addresses.stream().map(each -> Interfaces.format(each.address())).toList());
  }

  /** Waits for the parent. Empty if none comes in time, or {@link #cancel} is called first. */
  public Optional<ParentLink> await() {
    ParentLink first = null;
    try {
      first = parent.orTimeout(settings.startTimeout().toMillis(), TimeUnit.MILLISECONDS).join();
    } catch (CompletionException | CancellationException e) {
      if (e.getCause() instanceof Threads.Death death) {
        throw death;
      }
    } finally {
      if (first == null || !first.setup().canBeOrphaned()) {
        close();
      }
    }
    return Optional.ofNullable(first);
  }

  /** Waits for at most this long, and tells whether {@link #await} would return at once. */
  public boolean hasParent(Duration wait) {
    return parent
        .handle((link, failure) -> true)
        .completeOnTimeout(false, wait.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }

  /** Gives {@code taker} each parent after the first, on any thread. */
  public void onLaterParent(Consumer<ParentLink> taker) {
    laterParents.complete(taker);
  }

  /** Stops listening. */
  public void close() {
    EncryptedSocket.close(listener);
    closeUnverified(0);
  }

  /** Ends the wait for the first parent. */
  public void cancel() {
    parent.cancel(false);
  }

  private static ServerSocket listen(@Nullable InetAddress address, List<Integer> ports)
      throws JobException {
    String problem = "";
    for (int port : ports.isEmpty() ? List.of(0) : ports) {
      try {
        return new ServerSocket(port, MAX_UNVERIFIED, address);
      } catch (IOException e) {
        problem = String.valueOf(e.getMessage());
      }
    }
    throw new JobException(
        "cannot listen" + (ports.isEmpty() ? "" : " on any port of --ports") + ": " + problem);
  }

  private void accept() {
    try {
      while (true) {
        Socket socket = listener.accept();
        synchronized (unverified) {
          // The oldest is closed, so that idle connections cannot keep the parent out.
          closeUnverified(MAX_UNVERIFIED - 1);
          unverified.add(socket);
        }
        Threads.PROCESS.start(
            "link-handshake", () -> handshake(socket), parent::completeExceptionally);
      }
    } catch (IOException e) {
      parent.completeExceptionally(e);
    }
  }

  private void handshake(Socket socket) {
    try {
      byte[] nonce = new byte[NONCE_SIZE];
      random.nextBytes(nonce);
      ByteWriter nonces = new ByteWriter().integer(id, Long.BYTES).bytes(nonce);
      socket.getOutputStream().write(nonces.toArray());
      nonces.bytes(socket.getInputStream().readNBytes(NONCE_SIZE));
      EncryptedSocket encrypted =
          new EncryptedSocket(socket, settings.secret(), nonces.toArray(), false);
      NodeSetup setup =
          RecordCodec.decode(NodeSetup.class, encrypted.read(encrypted.readHeader().length()));
      synchronized (unverified) {
        unverified.remove(socket);
      }
      boolean mayBeStopped = setup.isChildOfRoot() || setup.isInStep();
      ParentLink next =
          new ParentLink(setup, new Link(encrypted, setup.access().hostTimeout(), mayBeStopped));
      if (parent.complete(next)) {
        return;
      } else if (!listener.isClosed()) {
        Threads.unawaited(laterParents.thenAccept(taker -> taker.accept(next)));
        return;
      }
    } catch (IOException | MalformedException expected) {
      // The peer does not know the secret, or the parent has chosen another address.
    }
    EncryptedSocket.close(socket);
  }

  private void closeUnverified(int keep) {
    synchronized (unverified) {
      for (Iterator<Socket> each = unverified.iterator(); unverified.size() > keep; each.remove()) {
        EncryptedSocket.close(each.next());
      }
    }
  }
}
