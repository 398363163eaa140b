package dev.convene.runtime.main;

import static java.util.Objects.requireNonNull;

import dev.convene.runtime.core.Countdown;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.node.Node;
import dev.convene.runtime.core.platform.Clock;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.Access;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.launch.link.Link;
import dev.convene.runtime.launch.link.LinkListener;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.launch.link.Outgoing;
import dev.convene.runtime.launch.starter.ChildNodes;
import dev.convene.runtime.launch.starter.StarterContext;
import dev.convene.runtime.os.Crash;
import dev.convene.runtime.os.EventLoop;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.os.Signals;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The process of a Node on another host, from its first link to its exit.
 *
 * <p>In a pool that reattaches orphans, the process may be several Nodes in turn. When its parent
 * is lost, or a parent of a later epoch connects, it ends its ranks and abandons its children.
 * Under the new parent it is a new Node with a new number. The Head gives that Node jobs only after
 * {@code FormerRanksEnded}.
 *
 * <p>Invariants: the end of a Node's link ends its ranks at once. It ends the process too, for an
 * orphan after {@link #orphanWait}.
 *
 * <p>Caveats: a failure to set the Node up is sent over the link, since the parent knows where to
 * show it. After SIGTERM, SIGHUP or SIGINT that is not Slurm's, the Node reports why it is lost
 * before it ends.
 */
final class NodeProcess {
  private final Linux linux;
  private final EventLoop loop;
  private final MemoryBudget.Account memory;
  private final Caller caller;
  private final LinkListener listener;
  private final NodeAddress address;
  private final byte[] secret;
  private @Nullable LinkedNode current;
  private Clock.Timer orphanEnd = Clock.Timer.NONE;

  /** How many Nodes have ended, and still have ranks or commands. */
  private int ending;

  private boolean exiting;
  private Optional<String> whyLeaving = Optional.empty();
  private String lastLoss = "this host's parent in the tree has told it to end, with no status";
  private Message.@Nullable ExitWith announced;
  private int leavingStatus = Failure.CANNOT;

  NodeProcess(
      Linux linux, Caller caller, LinkListener listener, NodeAddress address, byte[] secret) {
    this.linux = linux;
    this.caller = caller;
    this.listener = listener;
    this.address = address;
    this.secret = secret;
    loop = linux.loop();
    memory = linux.platform().memory().account();
  }

  /**
   * Runs under this parent, and under any later one that comes to the listener. Returns the exit
   * status.
   */
  int run(LinkListener.ParentLink first) {
    int status = 0;
    try {
      linux.inheritStdinOf(first.setup().stdinOwner());
      attach(first);
      handleSignals(first.setup());
      listener.onLaterParent(parent -> loop.soon(() -> attach(parent)));
      loop.runPool();
    } catch (RuntimeException | Error e) {
      status = Failure.CANNOT;
      whyLeaving = Optional.of("Convene has failed there, " + new Crash(e).failure().message());
    }
    listener.close();
    // The parent hears of the end last, so that nothing is left here when the job ends there.
    linux.close();
    Link parent = current == null ? first.link() : current.parent;
    whyLeaving.ifPresent(parent::leave);
    parent.close();
    return status;
  }

  /** After {@link #run}: how the command must end, if a user has started this process. */
  Message.ExitWith end() {
    return whyLeaving
        .map(reason -> new Message.ExitWith(leavingStatus, address.host() + " has left: " + reason))
        .or(() -> Optional.ofNullable(announced))
        .orElseGet(() -> new Message.ExitWith(Failure.CANNOT, "lost the Head: " + lastLoss));
  }

  private void attach(LinkListener.ParentLink parent) {
    // The Head has given up a parent of an earlier epoch.
    if (exiting
        || whyLeaving.isPresent()
        || (current != null && parent.setup().node() <= current.number)) {
      parent.link().close();
      return;
    } else if (!parent.setup().canBeOrphaned()) {
      listener.close();
    }
    orphanEnd.cancel();
    LinkedNode former = current;
    StarterContext context =
        new StarterContext(
            linux.platform(),
            loop.threads(),
            parent.setup(),
            secret,
            caller.environment(),
            caller.directory());
    LinkedNode next = new LinkedNode(context, parent.link());
    current = next;
    next.start();
    if (former != null) {
      former.parent.close();
      ending++;
      former.end(false);
      nodeEnded();
    }
  }

  private void handleSignals(NodeSetup setup) {
    for (Signal signal : CommandSignals.TERMINATING) {
      Signals.handle(signal, () -> toNode(node -> node.retire(signal)));
    }
    // A scheduler suspends a job with SIGTSTP, and sends SIGSTOP a little later.
    Signals.handle(Signal.TSTP, () -> toNode(LinkedNode::pause));
    Signals.handle(Signal.CONT, () -> toNode(LinkedNode::resume));
    // A scheduler sends these to every process of a job, for the ranks to act on.
    Signals.handle(Signal.USR1, () -> {});
    Signals.handle(Signal.USR2, () -> {});
    Signals.reset(Signal.CHLD);
    if (setup.isInStep()) {
      new SlurmSignalFilter(signal -> toNode(node -> node.signalFromSlurm(signal)), false)
          .install();
    }
  }

  private void toNode(Consumer<LinkedNode> action) {
    loop.soon(() -> action.accept(requireNonNull(current)));
  }

  /**
   * How long an orphan waits for a parent. The Head may notice the loss one host time-out later
   * than the orphan, and spend another on an orphan that does not answer.
   */
  static Duration orphanWait(Access access) {
    return access.hostTimeout().plus(access.hostTimeout()).plusSeconds(5);
  }

  /** Ends the process, with its subtree or alone. */
  private void exit(boolean withSubtree) {
    exiting = true;
    ending++;
    requireNonNull(current).end(withSubtree);
    nodeEnded();
  }

  private void nodeEnded() {
    LinkedNode now = requireNonNull(current);
    if (--ending == 0 && exiting) {
      loop.stop();
    } else if (ending == 0 && !now.ended) {
      now.send(new Message.FormerRanksEnded(now.number));
    }
  }

  /** A Node, with the links to its parent and its children. */
  private final class LinkedNode {
    private final StarterContext context;
    private final int number;
    private final Link parent;
    private final ChildNodes children;

    /** Null if it could not be set up. */
    private @Nullable Node node;

    private boolean ended;

    LinkedNode(StarterContext context, Link parent) {
      this.context = context;
      this.parent = parent;
      number = context.setup().node();
      children = new ChildNodes(context);
    }

    void start() {
      NodeSetup setup = context.setup();
      Optional<String> own =
          setup.canBeOrphaned() ? Optional.of(address.toString()) : Optional.empty();
      try {
        node =
            new Node(
                context.platform(),
                NodeMain.configOf(context, caller.limits(), own),
                children,
                this::send);
        if (setup.isInStep()) {
          node.slurmSignals().startWitness();
        }
      } catch (JobException e) {
        send(new Message.Lost(number, "on " + context.host() + ": " + e.getMessage()));
      }
      parent.start(loop.threads(), loop::soon, this::receive, this::parentLost);
    }

    void send(Message message) {
      parent.send(new Outgoing(message, 1, memory));
    }

    void retire(Signal signal) {
      String reason = "Convene's process there got " + signal;
      leavingStatus = new Failure.Cancelled(signal).status();
      whyLeaving = Optional.of(reason);
      Runnable exit = () -> exit(!context.setup().reattaches());
      if (node == null || ended) {
        exit.run();
      } else {
        // The Node is in the middle of a message when its last job closes.
        node.retire("lost host " + context.host() + ": " + reason, () -> loop.soon(exit));
      }
    }

    void pause() {
      children.pause();
      parent.pause().join();
    }

    void resume() {
      children.resume();
      parent.resume();
    }

    void signalFromSlurm(Signal signal) {
      if (node != null) {
        node.slurmSignals().received(signal);
      }
    }

    /** Ends the ranks, and ends or abandons the children. A second call does nothing. */
    void end(boolean withSubtree) {
      Node own = node;
      if (ended || own == null) {
        return;
      }
      ended = true;
      ending++;
      Runnable done =
          () -> {
            if (!exiting) {
              own.close();
            }
            nodeEnded();
          };
      // Both at once, so that each level of the tree does not wait for the grace period in turn.
      Countdown both = new Countdown(2, () -> loop.soon(done));
      own.parentLost(both::tick);
      if (withSubtree) {
        children.close(both::tick);
      } else {
        children.abandon(both::tick);
      }
    }

    private void receive(Message message) {
      if (ended) {
        return;
      }
      if (message instanceof Message.Leave leave && leave.node() == number) {
        if (leave.scope() == Message.Leave.Scope.LINKS) {
          parent.close();
          awaitParent();
        } else {
          if (leave.scope() == Message.Leave.Scope.HOST) {
            announced = new Message.ExitWith(0, "the host is drained");
          }
          exit(leave.scope() == Message.Leave.Scope.SUBTREE);
        }
      } else if (node != null) {
        if (message instanceof Message.ExitWith end) {
          announced = end;
        }
        node.receive(message);
      }
    }

    private void parentLost(String reason) {
      NodeSetup setup = context.setup();
      // The end of the stream does not tell why the parent has closed the link.
      String cause =
          reason.equals(Link.PEER_ENDED)
              ? "the link was closed at the other end. Either Convene has ended there, or it has"
                  + " given this host up, as after a silence of --host-timeout"
              : reason;
      lastLoss = setup.isChildOfRoot() ? cause : "this host's parent in the tree is lost: " + cause;
      if (ended || !equals(current)) {
        return;
      }
      // The Head gives no new parent to a host that has heard the last status.
      if (node != null && setup.canBeOrphaned() && whyLeaving.isEmpty() && announced == null) {
        awaitParent();
      } else {
        // If the Head's process has ended, no parent will come for the children.
        exit(!setup.reattaches() || (setup.isChildOfRoot() && reason.equals(Link.PEER_ENDED)));
      }
    }

    private void awaitParent() {
      end(false);
      orphanEnd = loop.after(orphanWait(context.setup().access()), () -> exit(false));
    }
  }
}
