package dev.convene.pmix;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.Handshake;
import dev.convene.pmix.wire.Header;
import dev.convene.pmix.wire.JobInfo;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The client where there is no good server. The interop module runs it against real ones. */
@Timeout(30)
class PmixTest {
  private static Map<String, String> environment(ServerSocket server) {
    return Map.of(
        "PMIX_NAMESPACE",
        "j",
        "PMIX_RANK",
        "0",
        "PMIX_SERVER_URI41",
        "s.0;tcp4://127.0.0.1:" + server.getLocalPort());
  }

  @Test
  void withoutALauncherItSaysHowToGetOne() {
    assertThatThrownBy(() -> Pmix.connect(Map.of(), Duration.ofSeconds(1)))
        .isInstanceOf(PmixException.class)
        .hasMessageContaining("convene -n 2");
  }

  @Test
  void aSilentServerIsGivenUpOn() throws IOException {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      assertThatThrownBy(() -> Pmix.connect(environment(server), Duration.ofMillis(100)))
          .hasMessageContaining("cannot reach the PMIx server");
    }
  }

  @Test
  void storedValuesStayHereAndALostServerFailsWhatWaits() throws Exception {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      var connecting =
          CompletableFuture.supplyAsync(
              () -> Pmix.connect(environment(server), Duration.ofSeconds(20)));
      CompletableFuture<Value> waiting;
      try (Socket socket = server.accept()) {
        describeJob(socket);
        Pmix pmix = connecting.get();
        pmix.storeInternal(pmix.peer(1), "note", Value.of(7));
        assertThat(pmix.get(pmix.peer(1), "note").asInt()).isEqualTo(7);
        assertThat(pmix.get(Keys.JOB_SIZE)).isEqualTo(2);
        assertThatThrownBy(() -> pmix.get(pmix.peer(2), "k"))
            .hasMessage("cannot get 'k' from rank 2 of job j: not found");
        assertThatThrownBy(() -> pmix.get(pmix.peer(1), "k", Duration.ofMillis(50)))
            .hasMessageEndingWith("timed out");
        assertThatThrownBy(() -> pmix.put(Scope.GLOBAL, "k".repeat(512), Value.of(1)))
            .isInstanceOf(IllegalArgumentException.class);
        waiting = pmix.getAsync(pmix.peer(1), "k");
      }
      assertThatThrownBy(waiting::get).cause().hasMessageEndingWith("lost connection");
      assertThatThrownBy(connecting.get()::fence).hasMessageEndingWith("lost connection");
    }
  }

  private static void describeJob(Socket socket) throws IOException {
    InputStream in = socket.getInputStream();
    OutputStream out = socket.getOutputStream();
    assertThat(Handshake.read(in.readNBytes(Handshake.length(in.readNBytes(Header.SIZE)))))
        .contains(Handshake.of(new Proc("j", 0), "v41"));
    out.write(Handshake.answer(Status.SUCCESS, 0));
    int tag = Header.read(in.readNBytes(Header.SIZE)).tag();
    byte[] body =
        new JobInfo("j", Map.of(Keys.JOB_SIZE.name(), Value.of(2)), List.of(), List.of(), Map.of())
            .toArray(Encoding.VARIABLE);
    out.write(new Header(tag, body.length).toArray(0));
    out.write(body);
  }
}
