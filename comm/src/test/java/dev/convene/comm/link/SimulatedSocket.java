package dev.convene.comm.link;

import java.io.IOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.Set;
import java.util.random.RandomGenerator;

/**
 * One end of a TCP connection in memory. The seed decides how many bytes each call moves, and when
 * they arrive. It has only the methods that a {@link Link} calls.
 */
final class SimulatedSocket extends SocketChannel {
  /** One direction of a connection. */
  static final class Stream {
    /** The bytes that were written and not yet read. Its capacity is the socket's buffer size. */
    private final ByteBuffer bytes;

    /** How many of those have reached the reader. */
    private int arrived;

    private boolean writerClosed;
    private boolean readerClosed;

    Stream(int capacity) {
      bytes = ByteBuffer.allocate(capacity);
    }

    boolean hasBytesInFlight() {
      return arrived < bytes.position() && !readerClosed;
    }

    void deliverSome(RandomGenerator random) {
      arrived += someOf(bytes.position() - arrived, random);
    }

    private boolean isAtEnd() {
      return writerClosed && bytes.position() == 0;
    }
  }

  private final Stream in;
  private final Stream out;
  private final RandomGenerator random;
  private final SimulatedScheduler scheduler;

  SimulatedSocket(Stream in, Stream out, RandomGenerator random, SimulatedScheduler scheduler) {
    super(SelectorProvider.provider());
    this.in = in;
    this.out = out;
    this.random = random;
    this.scheduler = scheduler;
  }

  int readyOps() {
    return (in.arrived > 0 || in.isAtEnd() ? SelectionKey.OP_READ : 0)
        | (out.bytes.hasRemaining() || out.readerClosed ? SelectionKey.OP_WRITE : 0);
  }

  @Override
  public int read(ByteBuffer target) {
    scheduler.switchRanks();
    if (in.isAtEnd()) {
      return -1;
    }
    int count = someOf(Math.min(in.arrived, target.remaining()), random);
    if (count > 0) {
      target.put(in.bytes.array(), 0, count);
      in.bytes.flip().position(count).compact();
      in.arrived -= count;
    }
    return count;
  }

  @Override
  public long read(ByteBuffer[] targets, int offset, int length) {
    throw new UnsupportedOperationException();
  }

  @Override
  public int write(ByteBuffer source) throws IOException {
    scheduler.switchRanks();
    if (out.readerClosed) {
      throw new IOException("Broken pipe");
    }
    int count = someOf(Math.min(out.bytes.remaining(), source.remaining()), random);
    out.bytes.put(source.slice(source.position(), count));
    source.position(source.position() + count);
    return count;
  }

  @Override
  public long write(ByteBuffer[] sources, int offset, int length) {
    throw new UnsupportedOperationException();
  }

  @Override
  protected void implCloseSelectableChannel() {
    out.writerClosed = true;
    in.readerClosed = true;
  }

  @Override
  protected void implConfigureBlocking(boolean block) {}

  @Override
  public boolean isConnected() {
    return true;
  }

  @Override
  public boolean isConnectionPending() {
    return false;
  }

  @Override
  public SocketChannel bind(SocketAddress local) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean connect(SocketAddress remote) {
    throw new UnsupportedOperationException();
  }

  @Override
  public boolean finishConnect() {
    throw new UnsupportedOperationException();
  }

  @Override
  public <T> SocketChannel setOption(SocketOption<T> name, T value) {
    throw new UnsupportedOperationException();
  }

  @Override
  public <T> T getOption(SocketOption<T> name) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Set<SocketOption<?>> supportedOptions() {
    throw new UnsupportedOperationException();
  }

  @Override
  public SocketChannel shutdownInput() {
    throw new UnsupportedOperationException();
  }

  @Override
  public SocketChannel shutdownOutput() {
    throw new UnsupportedOperationException();
  }

  @Override
  public Socket socket() {
    throw new UnsupportedOperationException();
  }

  @Override
  public SocketAddress getRemoteAddress() {
    throw new UnsupportedOperationException();
  }

  @Override
  public SocketAddress getLocalAddress() {
    throw new UnsupportedOperationException();
  }

  /** Half of the time all bytes. Otherwise any number, and often so few that a header is cut. */
  private static int someOf(int bytes, RandomGenerator random) {
    if (bytes == 0 || random.nextBoolean()) {
      return bytes;
    }
    return 1 + random.nextInt(random.nextBoolean() ? bytes : Math.min(bytes, Frame.HEADER));
  }
}
