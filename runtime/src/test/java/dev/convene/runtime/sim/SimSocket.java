package dev.convene.runtime.sim;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.runtime.core.platform.Connection;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * A loopback connection: the server's side as a {@link Connection}, the rank's as blocking calls.
 */
public final class SimSocket implements Connection {
  private final SimProcess owner;
  private final SimPipe toServer;
  private final Deque<Byte> toRank = new ArrayDeque<>();
  private Runnable whenSent;

  SimSocket(SimClock clock, SimProcess owner) {
    this.owner = owner;
    toServer = new SimPipe(clock, owner::wake);
  }

  public void write(byte[] bytes) {
    owner.await(toServer::hasRoom);
    toServer.write(bytes);
  }

  public void write(String text) {
    write(text.getBytes(UTF_8));
  }

  /** Gives fewer bytes only if the server has closed the connection. */
  public byte[] read(int length) {
    ByteWriter bytes = new ByteWriter();
    while (bytes.size() < length) {
      owner.await(() -> !toRank.isEmpty() || toServer.isClosed());
      if (toRank.isEmpty()) {
        break;
      }
      bytes.u8(toRank.remove());
      if (toRank.isEmpty() && whenSent != null && !toServer.isClosed()) {
        owner.clock().soon(whenSent);
        whenSent = null;
      }
    }
    return bytes.toArray();
  }

  public String readLine() {
    StringBuilder line = new StringBuilder();
    for (byte[] next = read(1); next.length > 0 && next[0] != '\n'; next = read(1)) {
      line.append((char) next[0]);
    }
    return line.toString();
  }

  public void hangUp() {
    toServer.end();
  }

  public boolean isClosed() {
    return toServer.isClosed();
  }

  @Override
  public void watch(Runnable ready) {
    toServer.watch(ready);
  }

  @Override
  public void pause() {
    toServer.pause();
  }

  @Override
  public byte[] read() {
    return toServer.read();
  }

  @Override
  public void close() {
    toServer.close();
  }

  @Override
  public void send(byte[] bytes) {
    for (byte each : bytes) {
      toRank.add(each);
    }
    owner.wake();
  }

  @Override
  public long unsent() {
    return toRank.size();
  }

  @Override
  public void whenSent(Runnable work) {
    whenSent = work;
  }
}
