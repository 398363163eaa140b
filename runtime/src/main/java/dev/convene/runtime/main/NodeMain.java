package dev.convene.runtime.main;

import dev.convene.runtime.core.node.NodeConfig;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.launch.link.Interfaces;
import dev.convene.runtime.launch.link.Link;
import dev.convene.runtime.launch.link.LinkListener;
import dev.convene.runtime.launch.link.ListenSettings;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.launch.starter.ChildNodes;
import dev.convene.runtime.launch.starter.StarterContext;
import dev.convene.runtime.os.EventLoop;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.os.SystemException;
import dev.convene.runtime.plan.Login;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.Map;
import java.util.Optional;

/**
 * The entry point of a Node on another host, which a starter runs as {@code convene --serve-node}.
 *
 * <p>Order: it reads the {@link ListenSettings} from its {@link StarterStreams}, listens, and
 * answers with its {@link NodeAddress}. The parent connects and sends the {@link NodeSetup}. The
 * {@link NodeProcess} then runs on this thread. {@link ChildNodes} describes the parent's side.
 *
 * <p>Before the link is up, the end of stdin or the start time-out ends this process. The address
 * is the only thing that may be printed to stdout.
 */
public final class NodeMain {
  /** The argument that a starter gives the command. */
  public static final String FLAG = StarterContext.NODE_FLAG;

  private final Linux linux = new Linux();

  private final EventLoop loop = linux.loop();
  private final Caller caller;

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
  static NodeConfig configOf(StarterContext context, Limits limits, Optional<String> address)
      throws JobException {
    NodeSetup setup = context.setup();
    Map<String, String> variables = context.environment();
    String rootsHost = setup.host(Tree.ROOT).name();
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
        PluginLoader.load(setup.access().plugins()),
        address);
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
    return new NodeProcess(linux, caller, listener, listener.address(name), settings.secret())
        .run(parent);
  }
}
