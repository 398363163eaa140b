package dev.convene.runtime.main;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.LaunchFactory;
import dev.convene.runtime.core.head.Membership;
import dev.convene.runtime.core.head.PoolEvents;
import dev.convene.runtime.core.head.Tolerance;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.node.Node;
import dev.convene.runtime.core.node.NodeConfig;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.job.Limits;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.launch.link.NodeAddress;
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.launch.starter.ChildNodes;
import dev.convene.runtime.launch.starter.StarterContext;
import dev.convene.runtime.os.Crash;
import dev.convene.runtime.os.EventLoop;
import dev.convene.runtime.os.Invocation;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.plan.SlurmVariables;
import dev.convene.runtime.plan.hosts.NodeList;
import dev.convene.runtime.plan.hosts.Tree;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Wires a Head, the root Node, its child Nodes and the operating system together, and runs them on
 * one thread. The Head and the root Node exchange messages through the loop's queue, so neither
 * calls into the other.
 */
final class PoolThread {
  private static final int SECRET_SIZE = 32;

  final Linux linux = new Linux();
  final EventLoop loop = linux.loop();

  /** Use it only on {@link #loop}. */
  final Head head;

  /** Completes if the pool can run no more jobs. */
  final CompletableFuture<Failure> broken = new CompletableFuture<>();

  private final ChildNodes children;
  private final Node node;
  private final Optional<String> slurmJob;
  private final boolean hasRanks;
  private final CompletableFuture<Boolean> ended = new CompletableFuture<>();

  /** The parameters are those of {@link LocalPool#open}. */
  PoolThread(
      Cluster cluster,
      boolean shared,
      Tolerance tolerance,
      Map<String, String> environment,
      String directory,
      Consumer<String> notices,
      PoolEvents events,
      Optional<RendezvousHead> rendezvous)
      throws JobException {
    Platform platform = linux.platform();
    NodeList nodes = NodeList.of(cluster, platform.host().name());
    // A pipe from the Head would take all input, even if the rank reads none.
    boolean reopensStdin = !shared && nodes.isOneStepOnOwnHost() && Invocation.stdinCanBeReopened();
    int stdinOwner = reopensStdin ? Invocation.pid() : 0;
    NodeSetup setup =
        NodeSetup.ofRoot(
            nodes.nodes(), cluster.access(), environment, stdinOwner, tolerance.losses());
    byte[] secret = rendezvous.isPresent() ? rendezvous.get().secret() : secret(platform);
    if (rendezvous.isPresent()) {
      setup = setup.forChild(Tree.ROOT, rendezvous.get().addresses(nodes.nodes()));
    }
    var context =
        new StarterContext(platform, loop.threads(), setup, secret, environment, directory);
    NodeConfig config;
    try {
      config = NodeMain.configOf(context, Limits.NONE, Optional.empty());
    } catch (JobException e) {
      linux.close();
      throw e;
    }
    slurmJob = Optional.ofNullable(environment.get(SlurmVariables.JOB_ID));
    hasRanks = nodes.workers().containsKey(Tree.ROOT);
    Map<Integer, String> addresses = new HashMap<>();
    for (Map.Entry<Integer, NodeAddress> host : setup.addresses().entrySet()) {
      addresses.put(host.getKey(), host.getValue().toString());
    }
    children = new ChildNodes(context);
    node = new Node(platform, config, children, message -> loop.soon(() -> toHead(message)));
    head =
        new Head(
            loop,
            new Head.Config(
                new Membership.Linking(setup.tree(), cluster.access(), tolerance, addresses),
                nodes.workers(),
                shared,
                notices,
                broken::complete,
                platform.host().name(),
                config.login().isUnderSlurm(),
                platform.memory(),
                events),
            LaunchFactory.of(config.plugins(), platform.random())
                .withStdinOn(reopensStdin ? 1 : Tree.ROOT),
            message -> loop.soon(() -> node.receive(message)));
  }

  /**
   * If this or any other thread of the pool dies, the ranks here are killed, the other hosts are
   * told to end theirs, and then {@code crashed} runs.
   */
  void start(Consumer<Crash> crashed) {
    Runnable run =
        () -> {
          loop.runPool();
          linux.close();
          ended.complete(true);
        };
    loop.threads().start("pool", run, death -> crash(new Crash(death), crashed));
  }

  /** Has the ranks get the signals that Slurm sends to this process. */
  void passOnSlurmSignals() {
    if (slurmJob.isPresent()) {
      if (hasRanks) {
        loop.soon(() -> node.slurmSignals().startWitness());
      }
      new SlurmSignalFilter(signal -> loop.soon(() -> node.slurmSignals().received(signal)), true)
          .install();
    }
  }

  /** See {@link LocalPool#slurmSignal}. */
  boolean callersSignal(String callersJob, Signal signal) {
    boolean same = slurmJob.equals(Optional.of(callersJob));
    if (same) {
      loop.soon(() -> node.slurmSignals().receivedByCaller(signal));
    }
    return same;
  }

  /** Runs work that stops this process. The child Nodes are told to tolerate the silence. */
  void suspend(Runnable stop) {
    Runnable paused =
        () -> {
          children.pause();
          stop.run();
          loop.restartTurn();
          children.resume();
          linux.resumeStarts();
        };
    loop.soon(
        () -> {
          // A rank gets its SIGSTOP only when the loop has heard of its start.
          linux.pauseStarts();
          // A timer runs after the messages that are already queued.
          loop.after(Duration.ZERO, paused);
        });
  }

  /** Ends the child Nodes, and waits until the thread has ended. */
  void stop() {
    loop.soon(() -> children.close(loop::stop));
    ended.join();
  }

  private void toHead(Message message) {
    head.receive((Message.Up) message);
  }

  private void crash(Crash crash, Consumer<Crash> crashed) {
    try {
      children.disconnect();
      linux.close();
    } finally {
      broken.complete(crash.failure());
      ended.complete(true);
      crashed.accept(crash);
    }
  }

  private static byte[] secret(Platform platform) {
    ByteWriter secret = new ByteWriter();
    while (secret.size() < SECRET_SIZE) {
      secret.integer(platform.random().getAsLong(), Long.BYTES);
    }
    return secret.toArray();
  }
}
