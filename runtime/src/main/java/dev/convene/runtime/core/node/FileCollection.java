package dev.convene.runtime.core.node;

import dev.convene.runtime.core.message.Message;
import dev.convene.runtime.job.Signal;
import dev.convene.runtime.plan.hosts.Tree;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A Branch's part in a harvest: its own host's crop, the way to those under it, and at the root the
 * reaping.
 */
final class FileCollection {
  private final Message.Launch launch;
  private final NodeContext node;
  private final Set<Integer> sources;
  private final int self;
  private final HostFiles hostFiles;
  private @Nullable FileCollector collector;
  private boolean reaped;

  /** {@code sources} are the Branch's own, and so lose a child that is lost. */
  FileCollection(Message.Launch launch, NodeContext node, Set<Integer> sources) {
    this.launch = launch;
    this.node = node;
    this.sources = sources;
    self = node.config().number();
    hostFiles =
        new HostFiles(launch.spec().harvest().orElseThrow(), node.platform(), self == Tree.ROOT);
    reaped = self != Tree.ROOT;
  }

  HostFiles crop() {
    return hostFiles;
  }

  /**
   * Asked once all ranks have ended. If the job must wait for its files, {@code then} is run later.
   */
  boolean isOver(JobReports reports, Runnable then) {
    if (!reaped && collector == null) {
      collector =
          new FileCollector(
              launch,
              node.platform(),
              this::pass,
              text -> reports.notice(Message.NoticeLevel.NORMAL, text),
              () -> {
                reaped = true;
                then.run();
              });
    }
    return reaped;
  }

  /** The same work, after the crop has been removed. */
  Runnable discarding(Runnable then) {
    return () -> {
      hostFiles.remove();
      then.run();
    };
  }

  /** Sees every order for the job, and says whether this one is for it alone. */
  boolean takes(Message.Down order) {
    if (order instanceof Message.FetchFile fetch) {
      pass(fetch);
    } else if (order instanceof Message.Close) {
      hostFiles.remove();
    } else if (order instanceof Message.Stop stop
        && stop.signal() == Signal.KILL
        && collector != null) {
      collector.abandon();
    }
    return order instanceof Message.FetchFile;
  }

  void receive(Message.FileChunk piece) {
    if (collector != null) {
      collector.receive(piece);
    } else {
      node.parent().accept(piece);
    }
  }

  private void pass(Message.FetchFile fetch) {
    int next = node.config().tree().toward(self, fetch.node());
    if (next == self) {
      receive(hostFiles.answer(fetch));
    } else if (sources.contains(next)) {
      node.children().accept(next, fetch);
    } else {
      node.platform().clock().soon(() -> receive(Message.FileChunk.ofLostHost(fetch)));
    }
  }
}
