package dev.convene.runtime.main;

import dev.convene.runtime.core.inspect.Growth;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.HostEntry;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.launch.link.CheckIn;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.RendezvousConnector;
import dev.convene.runtime.launch.link.RendezvousListener;
import dev.convene.runtime.launch.rendezvous.CheckedInHosts;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.os.NativeLibrary;
import dev.convene.runtime.os.Signals;
import dev.convene.runtime.os.Threads;
import dev.convene.runtime.plan.hosts.Rendezvous;
import dev.convene.runtime.text.Times;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * The Head's side of a rendezvous. It connects the listener, the {@link CheckedInHosts} and the
 * pool.
 *
 * <p>Order: a job's Head {@linkplain #gather gathers} its hosts, and then opens its pool. The pool
 * links to them as it does to Nodes that srun has started. From {@link #serve} on, a later host
 * joins through the pool's {@code Membership}. {@link #end} tells every host the last status: down
 * the tree, or at its next check-in if it has no parent yet.
 *
 * <p>Caveat: the listener's threads, the pool's thread and the main thread all call this class.
 */
public final class RendezvousHead {
  /** A wait for hosts that is longer than this is reported. */
  private static final Duration LONG_WAIT = Duration.ofSeconds(10);

  /** A host may also fall silent, which wakes no waiter. */
  private static final long TICK_MILLIS = 100;

  private static final int MAX_REPORTED = 1000;

  private final Rendezvous rendezvous;
  private final Access access;
  private final Consumer<String> notices;
  private final CompletableFuture<LocalPool> pool = new CompletableFuture<>();
  private final RendezvousListener listener;

  // These two are guarded by this.
  private final CheckedInHosts checkedIn;
  private final Set<String> reported = new HashSet<>();

  /** Held while the hosts are told the end, so that no other thread exits before that. */
  private final Object ending = new Object();

  private List<CheckIn> gathered = List.of();

  private RendezvousHead(
      Rendezvous rendezvous, CheckIn.Purpose purpose, Access access, Consumer<String> notices)
      throws JobException {
    this.rendezvous = rendezvous;
    this.access = access;
    this.notices = notices;
    checkedIn =
        new CheckedInHosts(
            RendezvousNode.ownName(), purpose, access.hostTimeout(), System::nanoTime, this::add);
    listener = new RendezvousListener(rendezvous, this::checkIn);
  }

  /**
   * Listens for a job's hosts. {@code notices} is used until the job has a pool. It handles the
   * terminating signals until the job takes them over, so only the command may call it.
   */
  public static RendezvousHead ofJob(
      Rendezvous rendezvous, int count, OptionalInt index, Access access, Consumer<String> notices)
      throws JobException {
    NativeLibrary.require();
    var head = new RendezvousHead(rendezvous, new CheckIn.ForJob(count, index), access, notices);
    for (Signal signal : CommandSignals.TERMINATING) {
      Signals.handle(signal, () -> head.dieOf(signal));
    }
    return head;
  }

  /** Listens for hosts that join a lasting pool. */
  static RendezvousHead ofPool(
      Rendezvous rendezvous, String name, Access access, Consumer<String> notices)
      throws JobException {
    String own = Invocation.hostName();
    String need = "a pool's --rendezvous must name its own host, " + own + ", but ";
    try {
      if (!new RendezvousConnector(rendezvous, Duration.ZERO).namesThisHost(own)) {
        throw new JobException(need + rendezvous.host() + " is another; see convene pool join");
      }
    } catch (IOException e) {
      throw new JobException(need + e.getMessage());
    }
    var purpose = new CheckIn.ForPool(Optional.of(name), OptionalInt.empty());
    return new RendezvousHead(rendezvous, purpose, access, notices);
  }

  /** Waits for the job's hosts, up to the start limit. Returns them in order, with this one. */
  public synchronized List<HostEntry> gather() throws JobException {
    Duration limit = access.startTimeout();
    if (limit.compareTo(LONG_WAIT) > 0 && !await(this::canStart, LONG_WAIT)) {
      notices.accept("waiting at " + rendezvous + ": " + checkedIn.shortage());
      limit = limit.minus(LONG_WAIT);
    }
    if (!await(this::canStart, limit)) {
      throw new JobException(
          "after "
              + Times.format(access.startTimeout())
              + " at "
              + rendezvous
              + ", "
              + checkedIn.shortage()
              + listener.lastTurnedAway().map(caller -> "\n" + caller).orElse("")
              + "\n--start-timeout sets that limit");
    }
    gathered = checkedIn.close();
    return checkedIn.names().stream().map(HostEntry::of).toList();
  }

  /** Ends the rendezvous for a job that could not start. */
  public void fail(Failure cause) {
    end(cause.status(), cause.message());
  }

  /** Call it before the pool closes. A second call does nothing. */
  void end(int status, String reason) {
    synchronized (ending) {
      tellHosts(status, reason);
    }
  }

  private synchronized boolean canStart() {
    return checkedIn.isComplete() && !checkedIn.hasEnded();
  }

  private void dieOf(Signal signal) {
    int status = new Failure.Cancelled(signal).status();
    String reason =
        "the Head on " + Invocation.hostName() + " got " + signal + " before the job started";
    synchronized (ending) {
      tellHosts(status, reason);
      notices.accept(reason);
      Signals.raiseDefault(signal);
      // Linux drops that signal for the first process of a container.
      Runtime.getRuntime().halt(status);
    }
  }

  private void tellHosts(int status, String reason) {
    synchronized (this) {
      if (checkedIn.hasEnded()) {
        return;
      }
      checkedIn.end(status, reason);
      await(() -> !checkedIn.expectsCalls(), access.startTimeout());
    }
    listener.close();
    LocalPool open = pool.getNow(null);
    if (open != null) {
      open.announceExit(new Message.ExitWith(status, reason), NodeProcess.orphanWait(access));
    }
  }

  byte[] secret() {
    return rendezvous.secret();
  }

  /** The addresses of the gathered hosts, by the numbers that they have among these Nodes. */
  Map<Integer, NodeAddress> addresses(List<HostEntry> nodes) {
    Map<String, NodeAddress> byName = new HashMap<>();
    gathered.forEach(host -> byName.put(host.name(), host.address()));
    Map<Integer, NodeAddress> byNode = new HashMap<>();
    for (int node = 0; node < nodes.size(); node++) {
      NodeAddress address = byName.get(nodes.get(node).name());
      if (address != null) {
        byNode.put(node, address);
      }
    }
    return byNode;
  }

  void serve(LocalPool opened) {
    List<CheckIn> first = gathered;
    Threads.unawaited(opened.status().thenRun(() -> change(() -> checkedIn.linked(first))));
    pool.complete(opened);
  }

  private CheckIn.Answer checkIn(CheckIn host) {
    CheckIn.Answer answer;
    String reason;
    synchronized (this) {
      answer = checkedIn.checkIn(host);
      notifyAll();
      reason =
          switch (answer) {
            case CheckIn.Wait _ -> "";
            case CheckIn.Taken taken -> taken.reason();
            case CheckIn.Refused refused -> refused.reason();
          };
      if (reason.isEmpty()
          || checkedIn.hasEnded()
          || reported.size() >= MAX_REPORTED
          || !reported.add(reason)) {
        return answer;
      }
    }
    notice("turned a host away: " + reason);
    return answer;
  }

  private void add(CheckIn host) {
    Threads.unawaited(
        pool.thenCompose(open -> open.join(CheckedInHosts.entryOf(host), host.address()))
            .thenAccept(growth -> added(host, growth)));
  }

  private void added(CheckIn host, Growth growth) {
    change(() -> checkedIn.added(host, growth));
    growth.joined().forEach(name -> notice("host " + name + " has joined"));
  }

  private void notice(String text) {
    LocalPool open = pool.getNow(null);
    if (open == null) {
      notices.accept(text);
    } else {
      open.linux().loop().soon(() -> open.head.receive(new Message.PoolNotice(text)));
    }
  }

  private synchronized void change(Runnable work) {
    work.run();
    notifyAll();
  }

  private synchronized boolean await(BooleanSupplier condition, Duration limit) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (Duration.ofNanos(System.nanoTime() - start).compareTo(limit) >= 0) {
        return false;
      }
      try {
        wait(TICK_MILLIS);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        return false;
      }
    }
    return true;
  }
}
