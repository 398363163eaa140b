package dev.convene.pmix;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.buffer.bytes.MalformedException;
import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Handshake;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.JobInfo;
import dev.convene.pmix.wire.Packer;
import dev.convene.pmix.wire.PmixRequest;
import dev.convene.pmix.wire.Replies;
import dev.convene.pmix.wire.Unpacker;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;

/** A server for one client of a job of two ranks. It has no values, and notes what it is asked. */
final class StubServer {
  final BlockingQueue<PmixRequest> requests = new LinkedBlockingQueue<>();
  final Pmix client;
  volatile boolean silent;

  private final Socket socket;

  StubServer() throws IOException {
    try (ServerSocket door = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Map<String, String> environment =
          Map.of(
              "PMIX_NAMESPACE", "j",
              "PMIX_RANK", "0",
              "PMIX_SERVER_URI41", "s.0;tcp4://127.0.0.1:" + door.getLocalPort());
      var connecting =
          CompletableFuture.supplyAsync(() -> Pmix.connect(environment, Duration.ofSeconds(20)));
      socket = door.accept();
      socket.setTcpNoDelay(true);
      ServerConnection.daemon(this::serve).start();
      client = connecting.join();
      requests.clear();
    }
  }

  void push(Event event) throws IOException {
    send(Replies.EVENT_TAG, Replies.event(Encoding.VARIABLE, event));
  }

  void close() throws IOException {
    socket.close();
  }

  private void serve() {
    try {
      InputStream in = socket.getInputStream();
      assertThat(Handshake.read(in.readNBytes(Handshake.length(in.readNBytes(Header.SIZE)))))
          .contains(Handshake.of(new Proc("j", 0), "v41"));
      socket.getOutputStream().write(Handshake.answer(Status.SUCCESS, 0));
      while (true) {
        Header header = Header.read(in.readNBytes(Header.SIZE));
        PmixRequest request =
            PmixRequest.read(new Unpacker(in.readNBytes(header.length()), Encoding.VARIABLE));
        requests.add(request);
        if (!silent && !(request instanceof PmixRequest.DeregisterEvents)) {
          send(header.tag(), reply(request));
        }
      }
    } catch (IOException | MalformedException expected) {
      // One side has closed.
    }
  }

  private static byte[] reply(PmixRequest request) {
    if (request instanceof PmixRequest.Describe) {
      Map<String, Value> facts = Map.of(Keys.JOB_SIZE.name(), Value.of(2));
      return new JobInfo("j", facts, List.of(), List.of(), Map.of()).toArray(Encoding.VARIABLE);
    }
    Status status = request instanceof PmixRequest.Get ? Status.NOT_FOUND : Status.SUCCESS;
    return new Packer(Encoding.VARIABLE).status(status).toArray();
  }

  private synchronized void send(int tag, byte[] body) throws IOException {
    socket.getOutputStream().write(new Header(tag, body.length).toArray(0));
    socket.getOutputStream().write(body);
  }
}
