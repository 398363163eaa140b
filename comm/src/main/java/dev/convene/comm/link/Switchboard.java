package dev.convene.comm.link;

import static java.util.Objects.requireNonNull;

import dev.convene.comm.link.Directory.Card;
import dev.convene.comm.link.Handshake.Hello;
import dev.convene.comm.link.Handshake.Verdict;
import dev.convene.comm.link.SharedFile.Offer;
import dev.convene.pmix.Pmix;
import dev.convene.pmix.PmixException;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import java.io.Closeable;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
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
 * Makes and takes calls on threads of its own, so that a rank is reached while it computes. Two
 * ranks get one link: if they call each other at once, the call from the lower name wins.
 */
public final class Switchboard {
  private static final int CONNECT_MILLIS = 10_000;
  private static final int BACKLOG = 4096;

  private final Directory directory;
  private final Proc self;
  private final String host;
  private final int ranksOnHost;
  private final byte[] secret = Handshake.random(Handshake.SECRET);
  private final Consumer<Arrival> arrivals;
  private final ExecutorService threads = Executors.newCachedThreadPool(Switchboard::daemon);

  // Apart, so that a rank that makes many calls still takes them.
  private final ExecutorService dialers = Executors.newFixedThreadPool(8, Switchboard::daemon);
  private final Semaphore lines = new Semaphore(128);

  private final List<ServerSocketChannel> listeners = new ArrayList<>();

  /** This rank's calls, each with whether it made the link. */
  private final Map<Proc, CompletableFuture<Boolean>> dialed = new HashMap<>();

  private final Set<Proc> answered = new HashSet<>();
  private volatile @Nullable Interfaces interfaces;
  private boolean closed;

  /**
   * Starts to take calls. {@code arrivals} is called on any thread.
   *
   * @param wide whether to {@link #widen} at once
   */
  public Switchboard(Pmix pmix, boolean wide, Consumer<Arrival> arrivals) throws IOException {
    this.arrivals = arrivals;
    directory = new Directory(pmix);
    self = pmix.self();
    host = pmix.get(Keys.HOST_NAME);
    ranksOnHost = pmix.get(Keys.LOCAL_SIZE);
    directory.publish(new Card(host, listen(near(0)), secret));
    if (wide) {
      widen();
    } else {
      directory.commit();
    }
  }

  /** Takes calls from other hosts too. A job that has none keeps its ports on the loopback. */
  public synchronized void widen() throws IOException {
    if (interfaces == null) {
      Interfaces found = Interfaces.find();
      interfaces = found;
      directory.publish(found.addresses(), listen(new InetSocketAddress(0)));
      directory.commit();
    }
  }

  /** Sees to it that there will be one arrival for this peer. */
  public synchronized void dial(Proc peer) {
    if (!closed && !answered.contains(peer) && !dialed.containsKey(peer)) {
      dialed.put(peer, CompletableFuture.supplyAsync(() -> call(peer), dialers));
    }
  }

  /** Takes no more calls, and waits for those that it makes. No arrival follows. */
  public void close() {
    try {
      directory.publishLeaving();
      directory.commit();
    } finally {
      List<CompletableFuture<Boolean>> calls;
      synchronized (this) {
        closed = true;
        listeners.forEach(Switchboard::discard);
        calls = List.copyOf(dialed.values());
      }
      calls.forEach(CompletableFuture::join);
      dialers.shutdown();
    }
  }

  static void discard(Closeable resource) {
    try {
      resource.close();
    } catch (IOException expected) {
      // The descriptor is released all the same.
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
      lines.acquireUninterruptibly();
      try {
        SocketChannel channel = listener.accept();
        threads.execute(() -> answer(channel));
      } catch (IOException closedOrOutOfDescriptors) {
        lines.release();
        LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
      }
    }
  }

  private void answer(SocketChannel channel) {
    try {
      Handshake handshake = new Handshake(channel, secret);
      Hello hello = handshake.greet();
      CompletableFuture<Boolean> rival = admit(channel, handshake, hello);
      if (rival != null) {
        // If that call fails, the caller must not be left to wait for it.
        if (rival.join()) {
          handshake.answer(Verdict.CROSSED);
        }
        channel.close();
      }
    } catch (IOException strangerOrGone) {
      discard(channel);
    } finally {
      lines.release();
    }
  }

  /** Makes the link, or else gives this rank's own call, which goes first. */
  private synchronized @Nullable CompletableFuture<Boolean> admit(
      SocketChannel channel, Handshake handshake, Hello hello) throws IOException {
    Proc caller = hello.caller();
    CompletableFuture<Boolean> own = dialed.get(caller);
    if (own != null && precedes(self, caller)) {
      return own;
    } else if (closed || answered.contains(caller)) {
      throw new IOException("no link is wanted");
    }
    Optional<MemorySegment> memory = hello.offer().map();
    handshake.answer(memory.isPresent() ? Verdict.RINGS : Verdict.SOCKET);
    answered.add(caller);
    arrivals.accept(
        new Arrival.Linked(
            caller,
            memory.isPresent()
                ? RingLink.between(memory.get(), hello.offer().bulk(), false, channel)
                : new SocketLink(channel)));
    return null;
  }

  private boolean call(Proc peer) {
    StringJoiner failures = new StringJoiner("; ");
    try {
      Card card = directory.card(peer);
      boolean near = card.host().equals(host);
      for (InetSocketAddress address : near ? List.of(near(card.port())) : far(peer)) {
        try {
          return call(peer, card, address, near);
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
    // Its call may have made the link, after which it was free to end.
    if (!hasAnswered(peer)) {
      arrivals.accept(new Arrival.Failed(peer, failures.toString(), directory.fateOf(peer)));
    }
    return false;
  }

  private boolean call(Proc peer, Card card, InetSocketAddress address, boolean near)
      throws IOException {
    SocketChannel channel = SocketChannel.open();
    try (SharedFile file = near ? SharedFile.create(ranksOnHost).orElse(null) : null) {
      channel.socket().connect(address, CONNECT_MILLIS);
      Offer offer = file == null ? Offer.NONE : file.offer();
      Verdict verdict = new Handshake(channel, card.secret()).call(new Hello(self, offer));
      if (verdict == Verdict.CROSSED) {
        channel.close();
        return false;
      }
      Link link =
          verdict == Verdict.RINGS
              ? RingLink.between(requireNonNull(file).map(), offer.bulk(), true, channel)
              : new SocketLink(channel);
      arrivals.accept(new Arrival.Linked(peer, link));
      return true;
    } catch (IOException e) {
      discard(channel);
      throw e;
    }
  }

  private synchronized boolean hasAnswered(Proc peer) {
    return answered.contains(peer);
  }

  private List<InetSocketAddress> far(Proc peer) throws IOException {
    Interfaces known = interfaces;
    return (known == null ? Interfaces.find() : known).bestFirst(directory.addresses(peer));
  }

  private static InetSocketAddress near(int port) {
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
    return Thread.ofPlatform().daemon().name("convene-switchboard").unstarted(work);
  }
}
