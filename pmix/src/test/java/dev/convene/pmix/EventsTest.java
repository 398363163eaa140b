package dev.convene.pmix;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.convene.pmix.data.Event;
import dev.convene.pmix.data.Proc;
import dev.convene.pmix.data.Range;
import dev.convene.pmix.wire.PmixRequest;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class EventsTest {
  private final StubServer server;
  private final Events events;

  EventsTest() throws IOException {
    server = new StubServer();
    events = server.client.events();
  }

  @AfterEach
  void stop() throws IOException {
    server.close();
  }

  @Test
  void aHandlerGetsItsEventsInOrderAndMayCallTheClient() throws Exception {
    BlockingQueue<Integer> heard = new LinkedBlockingQueue<>();
    events.register(
        event -> {
          server.client.commit();
          heard.add(event.code());
        },
        IntStream.range(0, 50).map(n -> 2 * n).toArray());
    for (int code = 0; code < 100; code++) {
      server.push(new Event(code, new Proc("j", 1), List.of()));
    }

    for (int code = 0; code < 100; code += 2) {
      assertThat(heard.take()).isEqualTo(code);
    }
  }

  @Test
  void theServerIsToldWhenTheLastHandlerOfACodeGoes() {
    Events.Registration first = events.register(event -> {}, 1, 2);
    Events.Registration second = events.register(event -> {}, 2);
    first.close();
    first.close();
    second.close();
    server.client.commit();

    assertThat(server.requests)
        .filteredOn(PmixRequest.DeregisterEvents.class::isInstance)
        .containsExactly(
            new PmixRequest.DeregisterEvents(List.of(1)),
            new PmixRequest.DeregisterEvents(List.of(2)));
  }

  @Test
  void aLateHandlerGetsTheLatestEvents() throws InterruptedException {
    IntStream.range(0, 600).forEach(code -> events.raise(code, Range.PROCESS));
    BlockingQueue<Event> heard = new LinkedBlockingQueue<>();
    events.register(heard::add);

    assertThat(heard.take().code()).isEqualTo(600 - 512);
  }

  @Test
  void aStuckHandlerIsAnErrorAndNotALeak() {
    CompletableFuture<Boolean> release = new CompletableFuture<>();
    events.register(event -> release.join());

    assertThatThrownBy(
            () -> IntStream.range(0, 70_000).forEach(n -> events.raise(1, Range.PROCESS)))
        .hasMessageContaining("65536 events behind");
    release.complete(true);
  }
}
