package dev.convene.pmix;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Scope;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.Encoding;
import dev.convene.pmix.wire.PmixRequest;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The client's calls at each limit, and one past it. */
@Timeout(120)
class ClientLimitsTest {
  private static final Value ONE = Value.of(1);

  /** What packing adds to a byte array of about 16 MiB. */
  private static final int PACKING =
      KeySpaceFormat.pack(Value.of(new byte[15 << 20])).length - (15 << 20);

  private final StubServer server;
  private final Pmix pmix;

  ClientLimitsTest() throws IOException {
    server = new StubServer();
    pmix = server.client;
  }

  @AfterEach
  void stop() throws IOException {
    server.close();
  }

  @Test
  void keysAndPublishedNames() {
    assertLongestWord(
        511,
        key -> {
          pmix.put(Scope.LOCAL, key, ONE);
          pmix.commit();
        });
    assertLongestWord(
        511,
        key -> {
          var unused = pmix.getAsync(pmix.peer(1), key);
        });
    assertLongestWord(511, name -> pmix.names().publish(name, ONE));
    assertLongestWord(
        511,
        name -> {
          var unused = pmix.names().lookupAsync(name);
        });
    assertLongestWord(511, name -> pmix.names().unpublish(name));
  }

  @Test
  void namesOfJobsAndGroups() {
    assertLongestWord(
        255,
        name -> {
          var unused = pmix.groups().constructAsync(name, List.of(pmix.self()));
        });
    assertLongestWord(
        255,
        job -> {
          var unused = pmix.groups().constructAsync("g", with(job));
        });
    assertLongestWord(
        255,
        job -> {
          var unused = pmix.getAsync(new Proc(job, 0), "k");
        });
    assertLongestWord(255, job -> pmix.fence(Fence.among(with(job))));
    assertLongestWord(
        255,
        job -> {
          var unused = pmix.jobs().connectAsync(with(job));
        });
    assertLongestWord(255, job -> pmix.jobs().disconnect(with(job)));
    assertLongestWord(255, job -> pmix.events().raise(1, with(job)));
  }

  @Test
  void sizeOfAMessage() {
    Map<String, Value> sample = Map.of("k", Value.of(new byte[31 << 20]));
    int overhead =
        new PmixRequest.Commit(sample, Map.of()).toArray(Encoding.VARIABLE).length - (31 << 20);
    Value largest = Value.of(new byte[(32 << 20) - overhead]);

    pmix.put(Scope.LOCAL, "kk", largest);
    assertThatThrownBy(pmix::commit)
        .hasMessageContaining("33554433 bytes is over the limit of 32 MiB");
    pmix.put(Scope.LOCAL, "k", largest);
    pmix.commit();

    assertThat(server.requests)
        .containsExactly(new PmixRequest.Commit(Map.of("k", largest), Map.of()));
  }

  @Test
  void sizeOfAValueInAKeySpace() {
    KeySpaces spaces = pmix.spaces();
    Value largest = packedTo(16 << 20);
    spaces.create("s");
    spaces.put("s", "k", largest);
    byte[] exported = spaces.export("s");
    spaces.destroy("s");

    assertThat(spaces.get(spaces.importFrom(exported), "k")).contains(largest);
    assertThatThrownBy(() -> spaces.put("s", "k", packedTo((16 << 20) + 1)))
        .hasMessage("a value of 16777217 bytes, packed, is over the limit of 16 MiB");
  }

  @Test
  @Tag("long")
  void sizeOfAnExport() {
    assumeTrue(Runtime.getRuntime().maxMemory() > 3L << 30, "this needs a heap of 3 GiB");
    KeySpaces spaces = pmix.spaces();
    spaces.create("s");
    for (int key = 0; key < 64; key++) {
      spaces.put("s", "k" + key, ONE);
    }
    int overhead = spaces.export("s").length - 64 * KeySpaceFormat.pack(ONE).length;
    Value largest = packedTo(16 << 20);
    for (int key = 1; key < 64; key++) {
      spaces.put("s", "k" + key, largest);
    }

    spaces.put("s", "k0", packedTo((16 << 20) - overhead));
    assertThat(spaces.export("s").length).isEqualTo(1 << 30);
    spaces.put("s", "k0", packedTo((16 << 20) - overhead + 1));
    assertThatThrownBy(() -> spaces.export("s")).hasMessageContaining("takes over 1 GiB");
  }

  @Test
  void eventsUpToTheLimitAllReachASlowHandler() throws IOException, InterruptedException {
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    Semaphore heard = fillEventQueue(release);

    release.complete(true);
    heard.acquire(65_536);

    assertThat(heard.availablePermits()).isZero();
  }

  @Test
  void oneMoreEventFromTheServerClosesTheClient() throws Exception {
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    fillEventQueue(release);
    server.silent = true;
    CompletableFuture<Void> open = pmix.fenceAsync();

    pushEvent();

    assertThatThrownBy(open::get).hasMessageContaining("65536 events behind");
    assertThatThrownBy(pmix::commit).hasMessageContaining("65536 events behind");
    release.complete(true);
  }

  /** Blocks a handler, and lets 65,536 events wait for it. Each that it hears adds a permit. */
  private Semaphore fillEventQueue(CompletableFuture<Boolean> release)
      throws IOException, InterruptedException {
    Semaphore heard = new Semaphore(0);
    pmix.events()
        .register(
            event -> {
              heard.release();
              release.join();
            });
    pushEvent();
    heard.acquire();
    for (int waiting = 0; waiting < 65_536; waiting++) {
      pushEvent();
    }
    // The reply comes after the events, so the client has taken them all.
    pmix.commit();
    return heard;
  }

  private void pushEvent() throws IOException {
    server.push(new Event(1, pmix.peer(1), List.of()));
  }

  /** The call sends one request for a word of this many bytes, and none for a longer word. */
  private void assertLongestWord(int bytes, Consumer<String> call) {
    String longest = "é".repeat(bytes / 2) + "x";
    server.requests.clear();

    assertThatThrownBy(() -> call.accept(longest + "x"))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(bytes + " bytes");
    call.accept(longest);
    pmix.fence();

    assertThat(server.requests)
        .filteredOn(request -> request.toString().contains(longest))
        .hasSize(1);
  }

  private List<Proc> with(String job) {
    return List.of(pmix.self(), Proc.all(job));
  }

  private static Value packedTo(int bytes) {
    return Value.of(new byte[bytes - PACKING]);
  }
}
