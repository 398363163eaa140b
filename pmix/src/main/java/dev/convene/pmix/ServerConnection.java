package dev.convene.pmix;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.convene.buffer.bytes.ByteWriter;
import dev.convene.buffer.bytes.MalformedException;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Handshake;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Replies;
import dev.convene.pmix.wire.Unpacker;
import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The socket to the server. Any thread sends requests; one thread matches the replies to them. */
final class ServerConnection implements AutoCloseable {
  private final Socket socket;
  private final DataInputStream in;
  private final OutputStream out;
  private final Encoding encoding;
  private final String release;
  private final int user;
  private final int index;
  private final Map<Integer, CompletableFuture<Unpacker>> pending = new ConcurrentHashMap<>();

  /** Replies are handed over on these threads, so that a callback may make a blocking call. */
  private final ExecutorService callbacks = Executors.newCachedThreadPool(ServerConnection::daemon);

  private int lastTag = Header.FIRST_REQUEST_TAG;
  private volatile @Nullable PmixException firstFailure;

  private ServerConnection(Socket socket, ServerAddress address, int limitMillis)
      throws IOException {
    this.socket = socket;
    socket.connect(address.server(), limitMillis);
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(limitMillis);
    in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
    out = socket.getOutputStream();
    encoding = Encoding.named(address.encoding()).orElseThrow();
    release = address.release();
    user = effectiveId("Uid:");
    out.write(Handshake.of(address.self(), address.encoding()).toArray(user, effectiveId("Gid:")));
    Status status = new Status(in.readInt());
    if (!status.isSuccess()) {
      throw new PmixException(status, "the PMIx server refused " + address.self());
    }
    index = in.readInt();
    socket.setSoTimeout(0);
  }

  static ServerConnection open(ServerAddress address, Duration limit, Consumer<Event> listener) {
    Socket socket = new Socket(java.net.Proxy.NO_PROXY);
    try {
      ServerConnection connection =
          new ServerConnection(
              socket, address, (int) Math.max(1, Math.min(limit.toMillis(), Integer.MAX_VALUE)));
      daemon(() -> connection.receive(listener)).start();
      return connection;
    } catch (IOException e) {
      discard(socket);
      throw new PmixException(
          Status.UNREACHABLE, "cannot reach the PMIx server at " + address.server(), e);
    } catch (PmixException e) {
      discard(socket);
      throw e;
    }
  }

  Encoding encoding() {
    return encoding;
  }

  /** The release of OpenPMIx that the server says it is. */
  String release() {
    return release;
  }

  long user() {
    return Integer.toUnsignedLong(user);
  }

  synchronized CompletableFuture<Unpacker> send(PmixRequest request) {
    byte[] body = request.toArray(encoding);
    if (body.length > Header.MAX_LENGTH) {
      return CompletableFuture.failedFuture(
          new PmixException(Status.OUT_OF_RESOURCE, Header.tooLong(body.length)));
    }
    CompletableFuture<Unpacker> reply = new CompletableFuture<>();
    int tag = nextTag();
    pending.put(tag, reply);
    write(tag, body);
    return reply;
  }

  /** Sends a request that gets no reply. */
  synchronized void sendWithoutReply(PmixRequest request) {
    write(nextTag(), request.toArray(encoding));
  }

  @Override
  public void close() {
    fail(new PmixException(Status.LOST_CONNECTION, "the PMIx client was closed"));
  }

  private int nextTag() {
    lastTag = lastTag == Integer.MAX_VALUE ? Header.FIRST_REQUEST_TAG + 1 : lastTag + 1;
    return lastTag;
  }

  private void write(int tag, byte[] body) {
    try {
      out.write(
          new ByteWriter()
              .bytes(new Header(tag, body.length).toArray(index))
              .bytes(body)
              .toArray());
    } catch (IOException e) {
      fail(new PmixException(Status.LOST_CONNECTION, "the PMIx server is gone", e));
    }
  }

  private void receive(Consumer<Event> listener) {
    try {
      while (true) {
        Header header = Header.read(read(Header.SIZE));
        Unpacker body = new Unpacker(read(header.length()), encoding);
        CompletableFuture<Unpacker> reply = pending.remove(header.tag());
        if (reply != null) {
          callbacks.execute(() -> reply.complete(body));
        } else if (header.tag() == Replies.EVENT_TAG) {
          listener.accept(Replies.event(body));
        }
      }
    } catch (PmixException e) {
      fail(e);
    } catch (IOException e) {
      fail(new PmixException(Status.LOST_CONNECTION, "the PMIx server is gone", e));
    } catch (MalformedException e) {
      fail(
          new PmixException(
              Status.LOST_CONNECTION, "the PMIx server broke the protocol: " + e.getMessage(), e));
    }
  }

  private byte[] read(int length) throws IOException {
    byte[] bytes = new byte[length];
    in.readFully(bytes);
    return bytes;
  }

  /** Fails every open request with the first cause. Later requests fail on the closed socket. */
  private void fail(PmixException cause) {
    PmixException first = Objects.requireNonNullElse(firstFailure, cause);
    firstFailure = first;
    discard(socket);
    for (Integer tag : List.copyOf(pending.keySet())) {
      CompletableFuture<Unpacker> reply = pending.remove(tag);
      if (reply != null) {
        callbacks.execute(() -> reply.completeExceptionally(first));
      }
    }
  }

  private static void discard(Socket socket) {
    try {
      socket.close();
    } catch (IOException expected) {
      // The descriptor is released all the same.
    }
  }

  private static int effectiveId(String label) throws IOException {
    for (String line : Files.readAllLines(Path.of("/proc/self/status"), ISO_8859_1)) {
      if (line.startsWith(label)) {
        return Integer.parseUnsignedInt(line.split("\t", -1)[2]);
      }
    }
    throw new IOException("/proc/self/status has no line " + label);
  }

  static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "pmix-client");
    thread.setDaemon(true);
    return thread;
  }
}
