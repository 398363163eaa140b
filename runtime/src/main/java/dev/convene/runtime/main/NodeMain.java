package dev.convene.runtime.main;

import dev.convene.runtime.core.Countdown;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.node.Node;
import dev.convene.runtime.core.node.NodeConfig;
import dev.convene.runtime.core.platform.MemoryBudget;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.launch.link.Interfaces;
import dev.convene.runtime.launch.link.Link;
import dev.convene.runtime.launch.link.LinkListener;
import dev.convene.runtime.launch.link.ListenSettings;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.launch.link.Outgoing;
import dev.convene.runtime.launch.starter.ChildNodes;
import dev.convene.runtime.launch.starter.StarterContext;
import dev.convene.runtime.os.Crash;
import dev.convene.runtime.os.EventLoop;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.os.Signals;
import dev.convene.runtime.os.SystemException;
import dev.convene.runtime.plan.Login;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * The entry point of a Node on another host, which a starter runs as {@code convene --serve-node}.
 *
 * <p>Order: it reads the {@link ListenSettings} from its {@link StarterStreams}, listens, and
 * answers with its {@link NodeAddress}. The parent connects and sends the {@link NodeSetup}. The
 * Node then runs on this thread until the link ends, and last it ends its ranks and its children.
 * {@link ChildNodes} describes the parent's side.
 *
 * <p>Invariants: this process does not outlive its parent. Before the link is up, the end of stdin
 * or the start time-out ends it. After that, the end of the link does.
 *
 * <p>Caveats: the address is the only thing that may be printed to stdout. A failure to set the
 * Node up is sent over the link, since the parent knows where to show it. After SIGTERM, SIGHUP or
 * SIGINT that is not Slurm's, the Node reports why it is lost before it ends.
 */
public final class NodeMain {
  /** The argument that a starter gives the command. */
  public static final String FLAG = StarterContext.NODE_FLAG;

  private final Linux linux = new Linux();
  private final MemoryBudget.Account memory = linux.platform().memory().account();
  private final EventLoop loop = linux.loop();
  private final Caller caller;
  private boolean shuttingDown;
  private Optional<String> whyLeaving = Optional.empty();

  private NodeMain(Caller caller) {
    this.caller = caller;
  }

  /** Returns the exit status. */
  public static int serve(Caller caller) throws JobException {
    try {
      return new NodeMain(caller).serve();
    } catch (SystemException e) {
      throw new JobException(String.valueOf(e.getMessage()));
    }
  }

  /** The configuration of any Node, the root too. It finds the interface and loads the plugins. */
  static NodeConfig configOf(StarterContext context, Limits limits) throws JobException {
    NodeSetup setup = context.setup();
    Map<String, String> variables = context.environment();
    String rootsHost = setup.hosts().get(Tree.ROOT).name();
    Login login =
        setup.isInStep()
            ? new Login(
                variables,
                setup.srunEnvironment(),
                limits,
                context.platform().host().name().equals(rootsHost))
            : new Login(variables, Map.of(), limits, setup.node() == Tree.ROOT);
    Optional<String> iface = setup.access().iface().filter(name -> !Interfaces.excludes(name));
    return new NodeConfig(
        setup.tree(),
        setup.node(),
        login,
        iface.isPresent() ? Optional.of(Interfaces.find(iface.get()).iface()) : Optional.empty(),
        PluginLoader.load(setup.access().plugins()));
  }

  private int serve() throws JobException {
    Link.warmUp(loop.threads());
    String name =
        caller.environment().getOrDefault("SLURMD_NODENAME", linux.platform().host().name());
    StarterStreams streams = new StarterStreams(caller.arguments(), name);
    ListenSettings settings = streams.readSettings();
    LinkListener listener = streams.listen(settings, loop.threads());
    LinkListener.ParentLink parent =
        listener.await().orElseThrow(() -> new JobException("no parent came to " + name));
    StarterContext context =
        new StarterContext(
            linux.platform(),
            loop.threads(),
            parent.setup(),
            settings.secret(),
            caller.environment(),
            caller.directory());
    int status = 0;
    try {
      run(context, parent.link());
    } catch (RuntimeException | Error e) {
      status = Failure.CANNOT;
      whyLeaving = Optional.of("Convene has failed there, " + new Crash(e).failure().message());
    }
    // The parent hears of the end last, so that nothing is left here when the job ends there.
    linux.close();
    whyLeaving.ifPresent(parent.link()::leave);
    parent.link().close();
    return status;
  }

  private void run(StarterContext context, Link parent) {
    linux.inheritStdinOf(context.setup().stdinOwner());
    ChildNodes children = new ChildNodes(context);
    String name = context.host();
    Consumer<Message> up = message -> parent.send(new Outgoing(message, 1, memory));
    try {
      Node node = new Node(context.platform(), configOf(context, caller.limits()), children, up);
      Runnable shutDown = () -> shutDown(node, children);
      parent.start(loop.threads(), loop::soon, node::receive, reason -> shutDown.run());
      for (Signal signal : CommandSignals.TERMINATING) {
        String reason = "Convene's process there got " + signal;
        Runnable retire =
            () -> {
              whyLeaving = Optional.of(reason);
              node.retire("lost host " + name + ": " + reason, shutDown);
            };
        Signals.handle(signal, () -> loop.soon(retire));
      }
      // A scheduler suspends a job with SIGTSTP, and sends SIGSTOP a little later.
      Signals.handle(Signal.TSTP, () -> loop.soon(() -> pause(parent, children)));
      Signals.handle(Signal.CONT, () -> loop.soon(() -> resume(parent, children)));
      // A scheduler sends these to every process of a job, for the ranks to act on.
      Signals.handle(Signal.USR1, () -> {});
      Signals.handle(Signal.USR2, () -> {});
      Signals.reset(Signal.CHLD);
      if (context.setup().isInStep()) {
        node.slurmSignals().startWitness();
        new SlurmSignalFilter(
                signal -> loop.soon(() -> node.slurmSignals().received(signal)), false)
            .install();
      }
    } catch (JobException e) {
      up.accept(new Message.Lost(context.setup().node(), "on " + name + ": " + e.getMessage()));
      parent.start(loop.threads(), loop::soon, message -> {}, reason -> loop.stop());
    }
    loop.runPool();
  }

  private static void pause(Link parent, ChildNodes children) {
    children.pause();
    parent.pause().join();
  }

  private static void resume(Link parent, ChildNodes children) {
    children.resume();
    parent.resume();
  }

  private void shutDown(Node node, ChildNodes children) {
    if (!shuttingDown) {
      shuttingDown = true;
      // Both at once, so that each level of the tree does not wait for the grace period in turn.
      Countdown both = new Countdown(2, loop::stop);
      node.parentLost(both::tick);
      children.close(both::tick);
    }
  }
}
