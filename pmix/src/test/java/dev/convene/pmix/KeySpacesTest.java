package dev.convene.pmix;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.pmix.data.Info;
import dev.convene.pmix.data.Keys;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Value;
import dev.convene.pmix.wire.PmixRequest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Cached spaces and their bytes. The interop module has the spaces of real jobs. */
@Timeout(60)
class KeySpacesTest {
  private final StubServer server;
  private final KeySpaces spaces;

  KeySpacesTest() throws IOException {
    server = new StubServer();
    spaces = server.client.spaces();
  }

  @AfterEach
  void stop() throws IOException {
    server.close();
  }

  @Test
  void cachedSpacesNeedNoServer() {
    String fresh = spaces.create();
    spaces.create("given");
    spaces.put("given", "b", Value.of(1));
    spaces.put("given", "a", Value.of(2));
    spaces.put("given", "b", Value.of(3));

    assertThat(spaces.get("given", "b")).contains(Value.of(3));
    assertThat(spaces.keys("given")).containsExactly("a", "b");
    assertThat(spaces.keys(fresh)).isEmpty();
    assertThat(spaces.names()).containsExactly("given", fresh);
    assertThatThrownBy(() -> spaces.create("given")).hasMessageEndingWith("exists already");
    assertThatThrownBy(() -> spaces.create("j")).hasMessageEndingWith("exists already");
    spaces.destroy("given");
    assertThat(spaces.names()).containsExactly(fresh).doesNotContain(spaces.create());
    assertThatThrownBy(() -> spaces.destroy("given")).hasMessageEndingWith("not found");
    assertThat(server.requests).isEmpty();
  }

  @Test
  void aMissAsksTheServerAndAPutToTheJobGoesThere() {
    spaces.create("given");

    assertThat(spaces.get("given", "k")).isEmpty();
    assertThat((PmixRequest.Get) server.requests.remove())
        .extracting(PmixRequest.Get::owner, PmixRequest.Get::key)
        .containsExactly(new Proc("given", Proc.ANY), "k");
    spaces.put("j", "k", Value.of(1));
    Map<String, Value> put = Map.of("k", Value.of(1));
    assertThat(server.requests).endsWith(new PmixRequest.Commit(put, put));
    assertThatThrownBy(() -> spaces.put("other", "k", Value.of(1)))
        .hasMessageContaining("'other', which is not cached");
  }

  @Test
  void importingTwiceKeepsWhatWasPutBetween() {
    spaces.create("s");
    spaces.put("s", "a", Value.of(0.1));
    spaces.put("s", "b", Value.of(new byte[] {0, -1}));
    byte[] bytes = spaces.export("s");
    spaces.destroy("s");

    assertThat(spaces.importFrom(bytes)).isEqualTo("s");
    assertThat(spaces.export("s")).isEqualTo(bytes);
    spaces.put("s", "a", Value.of("newer"));
    spaces.importFrom(bytes);
    assertThat(spaces.get("s", "a")).contains(Value.of("newer"));
    assertThat(spaces.get("s", "b")).contains(Value.of(new byte[] {0, -1}));
    assertThat(spaces.names()).containsExactly("s");
  }

  /** These bytes were put together from docs/pmix.md, and must be read for good. */
  @Test
  void version1HoldsTheValuesOfEachRank() {
    String body =
        "43564b53 00000001 7300 00000003"
            + "fffffffe 706d69782e6a6f622e73697a6500 00000003 020e02"
            + "00000000 6b00 00000003 02090e"
            + "00000001 6b00 00000006 020306686900";
    byte[] bytes = sealed(HexFormat.of().parseHex(body.replace(" ", "")));
    spaces.importFrom(bytes);

    assertThat(server.client.get(Proc.all("s"), Keys.JOB_SIZE)).isEqualTo(2);
    assertThat(server.client.get(new Proc("s", 1), "k")).isEqualTo(Value.of("hi"));
    assertThat(spaces.get("s", "k")).contains(Value.of(7));
    assertThat(spaces.keys("s")).containsExactly("k");
    assertThat(spaces.export("s")).isEqualTo(bytes);
    assertThat(server.requests).isEmpty();
  }

  @Test
  void damagedBytesAreRefusedWhole() {
    spaces.create("s");
    spaces.put("s", "key", Value.of("value"));
    byte[] bytes = spaces.export("s");
    spaces.destroy("s");

    for (int at = 0; at < bytes.length; at++) {
      byte[] changed = bytes.clone();
      changed[at] ^= 0x10;
      assertRefused(changed, "");
      assertRefused(Arrays.copyOf(bytes, at), "");
      if (at < bytes.length - Integer.BYTES) {
        assertRefused(sealed(Arrays.copyOf(bytes, at)), "");
      }
    }
    bytes[7] = 2;
    assertRefused(bytes, "version 2");
    assertThat(spaces.names()).isEmpty();
  }

  @Test
  void whatIsOverALimitIsRefused() {
    String name = "n".repeat(255);
    spaces.create(name);
    spaces.put(name, "k".repeat(511), Value.of(new byte[(16 << 20) - 8]));
    Value deep = Value.of(1);
    for (int depth = 0; depth < 100; depth++) {
      deep = new Info("k", deep);
    }
    Value tooDeep = deep;

    assertThatThrownBy(() -> spaces.create(name + "n")).hasMessageContaining("255 bytes");
    assertThatThrownBy(() -> spaces.put(name, "é".repeat(256), Value.of(1)))
        .hasMessageContaining("511 bytes");
    assertThatThrownBy(() -> spaces.put(name, "k", Value.of(new byte[16 << 20])))
        .hasMessageContaining("16 MiB");
    assertThatThrownBy(() -> spaces.put(name, "k", tooDeep)).hasMessageContaining("nested");
    assertThat(spaces.keys(name)).containsExactly("k".repeat(511));
  }

  @Test
  void threadsLoseNothing() throws InterruptedException, ExecutionException {
    spaces.create("s");
    ExecutorService threads = Executors.newFixedThreadPool(4);
    List<Future<?>> work = new ArrayList<>();
    for (String prefix : List.of("a", "b", "c", "d")) {
      work.add(threads.submit(() -> IntStream.range(0, 5000).forEach(n -> putAndCopy(prefix, n))));
    }
    threads.shutdown();
    for (Future<?> each : work) {
      each.get();
    }

    assertThat(spaces.keys("s")).hasSize(20_000);
  }

  @Test
  void spacesGoWithTheClient() {
    spaces.create("s");
    spaces.put("s", "k", Value.of(1));
    server.client.close();

    assertThatThrownBy(() -> spaces.get("s", "k")).hasMessageContaining("was closed");
    assertThatThrownBy(spaces::create).hasMessageContaining("was closed");
  }

  private void putAndCopy(String prefix, int number) {
    spaces.put("s", prefix + number, Value.of(number));
    if (number % 1000 == 0) {
      spaces.importFrom(spaces.export("s"));
    }
    assertThat(spaces.get("s", prefix + number)).contains(Value.of(number));
  }

  private void assertRefused(byte[] bytes, String cause) {
    assertThatThrownBy(() -> spaces.importFrom(bytes))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("cannot import", cause);
  }

  private static byte[] sealed(byte[] body) {
    CRC32C sum = new CRC32C();
    sum.update(body);
    return ByteBuffer.allocate(body.length + 4).put(body).putInt((int) sum.getValue()).array();
  }
}
