package dev.convene.runtime.main;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.core.head.Head;
import dev.convene.runtime.core.head.LaunchFactory;
import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.core.node.Node;
import dev.convene.runtime.core.node.NodeConfig;
import dev.convene.runtime.core.platform.Platform;
import dev.convene.runtime.job.Cluster;
import dev.convene.runtime.job.Failure;
import dev.convene.runtime.job.JobException;
import dev.convene.runtime.launch.link.NodeSetup;
import dev.convene.runtime.launch.starter.ChildNodes;
import dev.convene.runtime.launch.starter.StarterContext;
import dev.convene.runtime.os.EventLoop;
import dev.convene.runtime.os.Linux;
import dev.convene.runtime.plan.hosts.NodeList;
import dev.convene.runtime.plan.hosts.Tree;
import java.time.Duration;
import java.util.Map;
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
  private final Thread thread =
      Thread.ofPlatform().name("convene-pool").daemon().unstarted(this::run);
  private Consumer<Crash> crashed = crash -> {};

  /** The parameters are those of {@link LocalPool#open}. */
  PoolThread(
      Cluster cluster,
      boolean shared,
      Map<String, String> environment,
      String directory,
      Consumer<String> notices)
      throws JobException {
    Platform platform = linux.platform();
    NodeList nodes = NodeList.of(cluster, platform.host().name());
    NodeSetup setup = new NodeSetup(Tree.ROOT, nodes.nodes(), cluster.access(), Map.of());
    var context = new StarterContext(platform, setup, secret(platform), environment, directory);
    NodeConfig config;
    try {
      config = NodeMain.configOf(context);
    } catch (JobException e) {
      linux.close();
      throw e;
    }
    children = new ChildNodes(context);
    node = new Node(platform, config, children, message -> loop.soon(() -> toHead(message)));
    head =
        new Head(
            loop,
            new Head.Config(setup.tree(), nodes.workers(), shared, notices, broken::complete),
            LaunchFactory.of(config.plugins(), platform.random()),
            message -> loop.soon(() -> node.receive(message)));
  }

  /** If the thread ends with an exception, it kills all ranks and then runs {@code crashed}. */
  void start(Consumer<Crash> crashed) {
    this.crashed = crashed;
    thread.start();
  }

  /** Runs work that stops this process. The child Nodes are told to tolerate the silence. */
  void suspend(Runnable stop) {
    Runnable paused =
        () -> {
          children.pause();
          stop.run();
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
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void toHead(Message message) {
    head.receive((Message.Up) message);
  }

  private void run() {
    try {
      loop.run();
      linux.close();
    } catch (RuntimeException | Error e) {
      linux.close();
      Crash crash = new Crash(e);
      crashed.accept(crash);
      broken.complete(crash.failure());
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
