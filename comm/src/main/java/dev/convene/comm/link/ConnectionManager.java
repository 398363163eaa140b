package dev.convene.comm.link;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.link.ContactExchange.Contact;
import dev.convene.comm.link.Handshake.Hello;
import dev.convene.comm.link.Handshake.Reply;
import dev.convene.comm.link.SharedMemoryFile.Location;
import dev.convene.comm.memory.Area;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.PmixException;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Makes and accepts connections on demand. It has threads of its own, so a peer can connect while
 * this rank computes.
 *
 * <ol>
 *   <li>At the start, each rank listens and publishes its port and secret ({@link
 *       ContactExchange}).
 *   <li>The caller gets the callee's contact. On the same host, it creates a {@link
 *       SharedMemoryFile}.
 *   <li>It connects to the callee's addresses in turn, and runs the {@link Handshake}.
 *   <li>The callee maps the file if it can, and replies with the kind of link.
 *   <li>Each end reports a {@link ConnectResult}.
 * </ol>
 *
 * <p>Invariants:
 *
 * <ul>
 *   <li>Two ranks get one link. If they connect to each other at once, the connection from the
 *       lower job name and rank wins. The other gets the reply CROSSED, once the winner has made
 *       the link.
 *   <li>After {@link #connect}, a result for that peer is reported, unless the manager is closed.
 *   <li>No result is reported after {@link #close} has returned.
 * </ul>
 *
 * <p>Caveats: results are reported on any thread. A failed connection is not tried again. A rank
 * listens only on the loopback until {@link #listenOnAllInterfaces}.
 */
public final class ConnectionManager {
  private static final int CONNECT_MILLIS = 10_000;
  private static final int BACKLOG = 4096;

  private final ContactExchange contacts;
  private final Proc self;
  private final String host;
  private final int ranksOnHost;
  private final byte[] secret = Handshake.random(Handshake.SECRET);
  private final Consumer<ConnectResult> results;
  private final ExecutorService threads = Executors.newCachedThreadPool(ConnectionManager::daemon);

  // The two limits are separate, so that a rank that makes many connections still accepts others.
  private final ExecutorService connectThreads =
      Executors.newFixedThreadPool(8, ConnectionManager::daemon);
  private final Semaphore handshakePermits = new Semaphore(128);

  private final List<ServerSocketChannel> listeners = new ArrayList<>();

  /** This rank's connection attempts. Each yields whether it made the link. */
  private final Map<Proc, CompletableFuture<Boolean>> outgoing = new HashMap<>();

  private final Set<Proc> accepted = new HashSet<>();
  private volatile @Nullable NetworkInterfaces interfaces;
  private boolean closed;

  /**
   * Starts to accept connections. {@code results} is called on any thread.
   *
   * @param multiHost whether to {@link #listenOnAllInterfaces} at once
   */
  public ConnectionManager(Pmix pmix, boolean multiHost, Consumer<ConnectResult> results)
      throws IOException {
    this.results = results;
    contacts = new ContactExchange(pmix);
    self = pmix.self();
    host = pmix.get(Keys.HOST_NAME);
    ranksOnHost = pmix.get(Keys.LOCAL_SIZE);
    contacts.publish(new Contact(host, listen(loopback(0)), secret));
    if (multiHost) {
      listenOnAllInterfaces();
    } else {
      contacts.commit();
    }
  }

  /** Accepts connections from other hosts too. */
  public synchronized void listenOnAllInterfaces() throws IOException {
    if (interfaces == null) {
      NetworkInterfaces found = NetworkInterfaces.find();
      interfaces = found;
      contacts.publish(found.addresses(), listen(new InetSocketAddress(0)));
      contacts.commit();
    }
  }

  /** Starts to connect to a peer, unless either rank has already done so. */
  public synchronized void connect(Proc peer) {
    if (!closed && !accepted.contains(peer) && !outgoing.containsKey(peer)) {
      outgoing.put(peer, CompletableFuture.supplyAsync(() -> attempt(peer), connectThreads));
    }
  }

  /** Stops accepting connections, and waits for this rank's own attempts. */
  public void close() {
    try {
      contacts.publishClosed();
      contacts.commit();
    } finally {
      List<CompletableFuture<Boolean>> attempts;
      synchronized (this) {
        closed = true;
        listeners.forEach(ConnectionManager::closeQuietly);
        attempts = List.copyOf(outgoing.values());
      }
      attempts.forEach(CompletableFuture::join);
      connectThreads.shutdown();
    }
  }

  static void closeQuietly(Closeable resource) {
    try {
      resource.close();
    } catch (IOException expected) {
      // The descriptor is released even if close fails.
    }
  }

  private int listen(InetSocketAddress address) throws IOException {
    ServerSocketChannel listener = ServerSocketChannel.open().bind(address, BACKLOG);
    listeners.add(listener);
    threads.execute(() -> accept(listener));
    return ((InetSocketAddress) listener.getLocalAddress()).getPort();
  }

  private void accept(ServerSocketChannel listener) {
    while (listener.isOpen()) {
      handshakePermits.acquireUninterruptibly();
      try {
        SocketChannel channel = listener.accept();
        threads.execute(() -> handleIncoming(channel));
      } catch (IOException closedOrOutOfDescriptors) {
        handshakePermits.release();
        LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
      }
    }
  }

  private void handleIncoming(SocketChannel channel) {
    try {
      Handshake handshake = new Handshake(channel, secret);
      Hello hello = handshake.readHello();
      CompletableFuture<Boolean> ownAttempt = admit(channel, handshake, hello);
      if (ownAttempt != null) {
        // If this rank's own attempt fails, close without a reply, so that the caller fails too.
        if (ownAttempt.join()) {
          handshake.reply(Reply.CROSSED);
        }
        channel.close();
      }
    } catch (IOException refusedOrGone) {
      closeQuietly(channel);
    } finally {
      handshakePermits.release();
    }
  }

  /**
   * Accepts the connection and returns null, or returns this rank's own attempt if that one wins.
   */
  private synchronized @Nullable CompletableFuture<Boolean> admit(
      SocketChannel channel, Handshake handshake, Hello hello) throws IOException {
    Proc caller = hello.caller();
    CompletableFuture<Boolean> own = outgoing.get(caller);
    if (own != null && precedes(self, caller)) {
      return own;
    } else if (closed || accepted.contains(caller)) {
      throw new IOException("no link is wanted");
    }
    Optional<Area> memory = hello.sharedMemory().map();
    handshake.reply(memory.isPresent() ? Reply.RINGS : Reply.SOCKET);
    accepted.add(caller);
    results.accept(
        new ConnectResult.Connected(
            caller,
            memory.isPresent()
                ? RingLink.between(memory.get(), hello.sharedMemory().bulk(), false, channel)
                : new SocketLink(channel)));
    return null;
  }

  private boolean attempt(Proc peer) {
    StringJoiner failures = new StringJoiner("; ");
    try {
      Contact contact = contacts.contact(peer);
      boolean sameHost = contact.host().equals(host);
      for (InetSocketAddress address :
          sameHost ? List.of(loopback(contact.port())) : remoteAddresses(peer)) {
        try {
          return attempt(peer, contact, address, sameHost);
        } catch (IOException e) {
          failures.add(
              address.getAddress().getHostAddress()
                  + " port "
                  + address.getPort()
                  + ": "
                  + reason(e));
        }
      }
    } catch (IOException | PmixException e) {
      failures.add(reason(e));
    }
    // The peer's own connection may have made the link, and the peer may have ended since.
    if (!hasAccepted(peer)) {
      results.accept(new ConnectResult.Failed(peer, failures.toString(), contacts.stateOf(peer)));
    }
    return false;
  }

  private boolean attempt(Proc peer, Contact contact, InetSocketAddress address, boolean sameHost)
      throws IOException {
    SocketChannel channel = SocketChannel.open();
    try (SharedMemoryFile file =
        sameHost ? SharedMemoryFile.create(ranksOnHost).orElse(null) : null) {
      channel.socket().connect(address, CONNECT_MILLIS);
      Location location = file == null ? Location.NONE : file.location();
      Reply reply = new Handshake(channel, contact.secret()).initiate(new Hello(self, location));
      if (reply == Reply.CROSSED) {
        channel.close();
        return false;
      }
      Link link =
          reply == Reply.RINGS
              ? RingLink.between(requireNonNull(file).map(), location.bulk(), true, channel)
              : new SocketLink(channel);
      results.accept(new ConnectResult.Connected(peer, link));
      return true;
    } catch (IOException e) {
      closeQuietly(channel);
      throw e;
    }
  }

  private synchronized boolean hasAccepted(Proc peer) {
    return accepted.contains(peer);
  }

  private List<InetSocketAddress> remoteAddresses(Proc peer) throws IOException {
    NetworkInterfaces known = interfaces;
    return (known == null ? NetworkInterfaces.find() : known).bestFirst(contacts.addresses(peer));
  }

  private static InetSocketAddress loopback(int port) {
    return new InetSocketAddress(InetAddress.ofLiteral("127.0.0.1"), port);
  }

  private static boolean precedes(Proc one, Proc other) {
    int order = one.job().compareTo(other.job());
    return order == 0 ? one.rank() < other.rank() : order < 0;
  }

  private static String reason(Exception e) {
    return e.getMessage() == null ? "it hung up" : e.getMessage();
  }

  private static Thread daemon(Runnable work) {
    return Thread.ofPlatform().daemon().name("convene-connect").unstarted(work);
  }
}
