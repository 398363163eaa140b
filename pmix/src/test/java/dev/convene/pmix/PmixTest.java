package dev.convene.pmix;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Value;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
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
    StubServer server = new StubServer();
    Pmix pmix = server.client;
    server.silent = true;
    pmix.storeInternal(pmix.peer(1), "note", Value.of(7));
    assertThat(pmix.get(pmix.peer(1), "note").asInt()).isEqualTo(7);
    assertThat(pmix.get(Keys.JOB_SIZE)).isEqualTo(2);
    assertThatThrownBy(() -> pmix.get(pmix.peer(2), "k"))
        .hasMessage("cannot get 'k' from rank 2 of job j: not found");
    assertThatThrownBy(() -> pmix.get(pmix.peer(1), "k", Duration.ofMillis(50)))
        .hasMessageEndingWith("timed out");
    assertThatThrownBy(() -> pmix.put(Scope.GLOBAL, "k".repeat(512), Value.of(1)))
        .isInstanceOf(IllegalArgumentException.class);

    CompletableFuture<Value> waiting = pmix.getAsync(pmix.peer(1), "k");
    server.close();
    assertThatThrownBy(waiting::get).cause().hasMessageEndingWith("lost connection");
    assertThatThrownBy(pmix::fence).hasMessageEndingWith("lost connection");
  }
}
