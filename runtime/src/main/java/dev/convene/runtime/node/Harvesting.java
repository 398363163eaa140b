package dev.convene.runtime.node;

import dev.convene.runtime.job.Signal;
import dev.convene.runtime.message.Message;
import dev.convene.runtime.message.Tree;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A Branch's part in a harvest: its own host's crop, the way to those under it, and at the root the
 * reaping.
 */
final class Harvesting {
  private final Message.Launch launch;
  private final Surroundings node;
  private final Set<Integer> sources;
  private final int self;
  private final Crop crop;
  private @Nullable Reaper reaper;
  private boolean reaped;

  /** {@code sources} are the Branch's own, and so lose a child that is lost. */
  Harvesting(Message.Launch launch, Surroundings node, Set<Integer> sources) {
    this.launch = launch;
    this.node = node;
    this.sources = sources;
    self = node.station().number();
    crop = new Crop(launch.spec().harvest().orElseThrow(), node.platform(), self == Tree.ROOT);
    reaped = self != Tree.ROOT;
  }

  Crop crop() {
    return crop;
  }

  /**
   * Asked once all ranks have ended. If the job must wait for its files, {@code then} is run later.
   */
  boolean isOver(Reports reports, Runnable then) {
    if (!reaped && reaper == null) {
      reaper =
          new Reaper(
              launch,
              node.platform(),
              this::pass,
              text -> reports.say(Message.Tone.NEWS, text),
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
      crop.remove();
      then.run();
    };
  }

  /** Sees every order for the job, and says whether this one is for it alone. */
  boolean takes(Message.Down order) {
    if (order instanceof Message.Pick pick) {
      pass(pick);
    } else if (order instanceof Message.Close) {
      crop.remove();
    } else if (order instanceof Message.Stop stop
        && stop.signal() == Signal.KILL
        && reaper != null) {
      reaper.abandon();
    }
    return order instanceof Message.Pick;
  }

  void receive(Message.Picked piece) {
    if (reaper != null) {
      reaper.receive(piece);
    } else {
      node.parent().accept(piece);
    }
  }

  private void pass(Message.Pick pick) {
    int next = node.station().tree().toward(self, pick.node());
    if (next == self) {
      receive(crop.answer(pick));
    } else if (sources.contains(next)) {
      node.children().accept(next, pick);
    } else {
      node.platform().clock().soon(() -> receive(Message.Picked.ofLostHost(pick)));
    }
  }
}
