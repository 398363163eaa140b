package dev.convene.runtime.main;

import dev.convene.buffer.bytes.RawText;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.launch.link.CheckIn;
import dev.convene.runtime.launch.link.LinkListener;
import dev.convene.runtime.launch.link.ListenSettings;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.RendezvousConnector;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.os.SystemException;
import dev.convene.runtime.plan.hosts.Rendezvous;
import dev.convene.runtime.text.HostNames;
import dev.convene.runtime.text.Times;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The entry point of a Node that the user has started, and that finds its Head at a rendezvous.
 *
 * <p>It listens for a parent as any Node does, and checks in with its address until one comes. Then
 * the {@link NodeProcess} runs on this thread. The start limit counts from the Head's last answer,
 * since a Head that answers has a limit of its own.
 */
public final class RendezvousNode {
  private static final Duration RETRY = Duration.ofMillis(250);

  private final Rendezvous rendezvous;
  private final Access access;
  private final Caller caller;
  private final Consumer<String> notices;
  private final RendezvousConnector connector;
  private final String name;

  /** It is opened only when this host is known not to be the Head's. */
  private @Nullable LinkListener listener;

  private long lastAnswer = System.nanoTime();
  private @Nullable Long firstTaken;

  public RendezvousNode(
      Rendezvous rendezvous, Access access, Caller caller, Consumer<String> notices)
      throws JobException {
    this.rendezvous = rendezvous;
    this.access = access;
    this.caller = caller;
    this.notices = notices;
    name = ownName();
    connector = new RendezvousConnector(rendezvous, access.hostTimeout());
  }

  /** Serves a job until it has succeeded. Returns false at once if this host must be its Head. */
  public boolean serveJob(int hostCount, OptionalInt index) throws JobException {
    return serve(new CheckIn.ForJob(hostCount, index));
  }

  /** Serves a lasting pool until it is stopped, or this host is drained. */
  public void servePool(Optional<String> pool, OptionalInt slots) throws JobException {
    serve(new CheckIn.ForPool(pool, slots));
  }

  static String ownName() throws JobException {
    String own = Invocation.hostName();
    if (!HostNames.isName(own)) {
      throw new JobException(
          "a rendezvous needs a host name, and this one is " + RawText.quoted(own));
    }
    return own;
  }

  private boolean serve(CheckIn.Purpose purpose) throws JobException {
    while (true) {
      Duration pause = RETRY;
      try {
        // The name may come to mean this host, when an old record of it expires.
        if (purpose instanceof CheckIn.ForJob && connector.namesThisHost(name)) {
          if (listener != null) {
            listener.close();
          }
          return false;
        }
        CheckIn.Answer answer = connector.call(new CheckIn(listener().address(name), purpose));
        lastAnswer = System.nanoTime();
        pause = hasParent(Duration.ZERO) ? pause : pauseAfter(answer);
      } catch (IOException e) {
        if (hasPassed(lastAnswer, access.startTimeout()) && !hasParent(Duration.ZERO)) {
          throw new JobException(
              "no Head has answered at "
                  + rendezvous
                  + " for "
                  + Times.format(access.startTimeout())
                  + ": "
                  + e.getMessage()
                  + "\n--start-timeout sets that limit");
        }
      }
      if (hasParent(pause)) {
        runNode(purpose);
        return true;
      }
    }
  }

  private Duration pauseAfter(CheckIn.Answer answer) throws JobException {
    return switch (answer) {
      case CheckIn.Wait wait -> wait.pause();
      case CheckIn.Refused refused -> throw new JobException(refused.status(), refused.reason());
      case CheckIn.Taken taken -> {
        if (firstTaken == null) {
          firstTaken = System.nanoTime();
          notices.accept(
              taken.reason()
                  + "; trying for "
                  + Times.format(taken.patience())
                  + ", in case that one is about to end");
        } else if (hasPassed(firstTaken, taken.patience())) {
          throw new JobException(taken.reason());
        }
        yield RETRY;
      }
    };
  }

  private void runNode(CheckIn.Purpose purpose) throws JobException {
    LinkListener open = listener();
    LinkListener.ParentLink parent =
        open.await().orElseThrow(() -> new JobException("cannot listen for a parent on " + name));
    if (purpose instanceof CheckIn.ForPool) {
      notices.accept("host " + name + " has joined the pool at " + rendezvous);
    }
    NodeAddress address = open.address(name);
    try {
      NodeProcess process =
          new NodeProcess(new Linux(), caller, open, address, rendezvous.secret());
      process.run(parent);
      Message.ExitWith end = process.end();
      if (end.status() != 0) {
        throw new JobException(end.status(), end.reason());
      }
    } catch (SystemException e) {
      throw new JobException(String.valueOf(e.getMessage()));
    }
  }

  private LinkListener listener() throws JobException {
    if (listener == null) {
      listener =
          new LinkListener(
              new ListenSettings(
                  rendezvous.secret(), access.iface(), access.ports(), access.startTimeout()));
    }
    return listener;
  }

  private boolean hasParent(Duration wait) {
    if (listener == null) {
      LockSupport.parkNanos(wait.toNanos());
      return false;
    }
    return listener.hasParent(wait);
  }

  private static boolean hasPassed(long since, Duration time) {
    return Duration.ofNanos(System.nanoTime() - since).compareTo(time) >= 0;
  }
}
