package dev.convene.runtime.main;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.runtime.client.console.StandardStreams;
import dev.convene.runtime.core.Countdown;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.node.Node;
import dev.convene.runtime.core.node.NodeConfig;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.launch.link.Interfaces;
import dev.convene.runtime.launch.link.Link;
import dev.convene.runtime.launch.link.LinkListener;
import dev.convene.runtime.launch.link.ListenSettings;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.launch.link.RecordCodec;
import dev.convene.runtime.launch.starter.ChildNodes;
import dev.convene.runtime.launch.starter.StarterContext;
import dev.convene.runtime.os.EventLoop;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.os.Signals;
import dev.convene.runtime.os.SystemException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.Writer;
import java.util.List;
import java.util.Optional;

/**
 * This process as the Node of another host's pool, from the invitation on its stdin to the end of
 * its link.
 */
public final class NodeMain {
  /** The argument that a starter gives the command. */
  public static final String FLAG = StarterContext.SERVE;

  private final Linux linux = new Linux();
  private final EventLoop loop = linux.loop();
  private final Caller caller;
  private boolean leaving;

  private NodeMain(Caller caller) {
    this.caller = caller;
  }

  /** Returns the exit status. */
  public static int serve(Caller caller) throws JobException {
    Link.prepare();
    try {
      return new NodeMain(caller).serve();
    } catch (SystemException e) {
      throw new JobException(String.valueOf(e.getMessage()));
    }
  }

  /** The configuration of any Node, the root too. It finds the interface and loads the plugins. */
  static NodeConfig configOf(StarterContext context) throws JobException {
    NodeSetup setup = context.setup();
    Optional<String> iface = setup.access().iface();
    return new NodeConfig(
        setup.tree(),
        setup.node(),
        context.environment(),
        iface.isPresent() ? Optional.of(Interfaces.find(iface.get()).iface()) : Optional.empty(),
        PluginLoader.load(setup.access().plugins()));
  }

  private int serve() throws JobException {
    String name =
        caller.environment().getOrDefault("SLURMD_NODENAME", linux.platform().host().name());
    BufferedReader stdin = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    ListenSettings listenSettings = RecordCodec.readLine(ListenSettings.class, stdin).orElse(null);
    if (listenSettings == null) {
      // Perhaps another version's, whose sender can then say so.
      StandardStreams.print(new NodeAddress(NodeAddress.OWN_VERSION, name, 0, 0, List.of()) + "\n");
      throw new JobException(FLAG + " is for Convene's own use, and found no invitation on stdin");
    }
    LinkListener linkListener = new LinkListener(listenSettings);
    StandardStreams.print(linkListener.contact(name) + "\n");
    Thread.ofPlatform().name("convene-stdin").daemon().start(() -> watch(stdin, linkListener));
    LinkListener.ParentLink parentLink =
        linkListener.await().orElseThrow(() -> new JobException("no parent came to " + name));
    StarterContext context =
        new StarterContext(
            linux.platform(),
            parentLink.setup(),
            listenSettings.secret(),
            caller.environment(),
            caller.directory());
    try {
      run(context, parentLink.link());
    } finally {
      parentLink.link().close();
      linux.close();
    }
    return 0;
  }

  private void run(StarterContext context, Link parent) {
    ChildNodes childNodes = new ChildNodes(context);
    String name = context.host();
    try {
      Node node = new Node(context.platform(), configOf(context), childNodes, parent::send);
      Runnable leave = () -> leave(node, childNodes);
      parent.listen(message -> loop.soon(() -> node.receive(message)), reason -> loop.soon(leave));
      for (Signal signal : List.of(Signal.TERM, Signal.HUP, Signal.INT)) {
        Signals.handle(
            signal,
            () ->
                loop.soon(
                    () ->
                        node.retire(
                            "lost host " + name + ": Convene's process there got " + signal,
                            leave)));
      }
      // Slurm suspends a job with this, and SIGSTOP a little later.
      Signals.handle(Signal.TSTP, () -> loop.soon(() -> pause(parent, childNodes)));
      Signals.handle(Signal.CONT, () -> loop.soon(() -> resume(parent, childNodes)));
      // A scheduler sends these to every process of a job, for the ranks to act on.
      Signals.ignore(Signal.USR1);
      Signals.ignore(Signal.USR2);
      Signals.reset(Signal.CHLD);
    } catch (JobException e) {
      parent.send(new Message.Lost(context.setup().node(), "on " + name + ": " + e.getMessage()));
      parent.listen(message -> {}, reason -> loop.soon(loop::stop));
    }
    loop.run();
  }

  private static void pause(Link parent, ChildNodes childNodes) {
    childNodes.pause();
    parent.pause().join();
  }

  private static void resume(Link parent, ChildNodes childNodes) {
    childNodes.resume();
    parent.resume();
  }

  private void leave(Node node, ChildNodes childNodes) {
    if (!leaving) {
      leaving = true;
      // Both at once, so that the grace is not waited out again at each level of the tree.
      Countdown both = new Countdown(2, loop::stop);
      node.parentLost(both::tick);
      childNodes.close(both::tick);
    }
  }

  private static void watch(Reader stdin, LinkListener linkListener) {
    try {
      stdin.transferTo(Writer.nullWriter());
    } catch (IOException expected) {
      // That is an end too.
    }
    linkListener.giveUp();
  }
}
