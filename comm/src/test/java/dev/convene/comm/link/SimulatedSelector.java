package dev.convene.comm.link;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.spi.AbstractSelectableChannel;
import java.nio.channels.spi.AbstractSelectionKey;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** One rank's selector over simulated sockets. While it selects, other ranks run. */
final class SimulatedSelector extends AbstractSelector {
  private final SimulatedScheduler scheduler;
  private final List<Key> keys = new ArrayList<>();
  private boolean woken;

  SimulatedSelector(SimulatedScheduler scheduler) {
    super(SelectorProvider.provider());
    this.scheduler = scheduler;
  }

  @Override
  public int selectNow(Consumer<SelectionKey> action) {
    scheduler.switchRanks();
    return forEachReadyKey(action);
  }

  @Override
  public int selectNow() {
    throw new UnsupportedOperationException();
  }

  @Override
  public int select(Consumer<SelectionKey> action, long millis) {
    scheduler.sleepUntil(() -> woken || hasReadyKey(), MILLISECONDS.toNanos(millis));
    return forEachReadyKey(action);
  }

  @Override
  public int select(long millis) {
    throw new UnsupportedOperationException();
  }

  @Override
  public int select() {
    throw new UnsupportedOperationException();
  }

  @Override
  public Selector wakeup() {
    woken = true;
    return this;
  }

  @Override
  public Set<SelectionKey> keys() {
    return Set.copyOf(keys);
  }

  @Override
  public Set<SelectionKey> selectedKeys() {
    throw new UnsupportedOperationException();
  }

  @Override
  protected SelectionKey register(AbstractSelectableChannel channel, int ops, Object attachment) {
    Key key = new Key((SimulatedSocket) channel, ops);
    key.attach(attachment);
    keys.add(key);
    return key;
  }

  @Override
  protected void implCloseSelector() {}

  private boolean hasReadyKey() {
    for (Key key : keys) {
      if (key.readyOps() != 0) {
        return true;
      }
    }
    return false;
  }

  /** In the order of registration. The JDK's default uses hash order, which would not replay. */
  private int forEachReadyKey(Consumer<SelectionKey> action) {
    woken = false;
    List<Key> ready = keys.stream().filter(key -> key.readyOps() != 0).toList();
    ready.forEach(action);
    return ready.size();
  }

  private final class Key extends AbstractSelectionKey {
    private final SimulatedSocket socket;
    private int interest;

    Key(SimulatedSocket socket, int interest) {
      this.socket = socket;
      this.interest = interest;
    }

    @Override
    public SelectableChannel channel() {
      return socket;
    }

    @Override
    public Selector selector() {
      return SimulatedSelector.this;
    }

    @Override
    public int interestOps() {
      return interest;
    }

    @Override
    public SelectionKey interestOps(int ops) {
      interest = ops;
      return this;
    }

    @Override
    public int readyOps() {
      return isValid() ? socket.readyOps() & interest : 0;
    }
  }
}
