package dev.convene.runtime.core.exchange;

import static org.assertj.core.api.Assertions.assertThat;

import dev.convene.pmix.data.Status;
import dev.convene.pmix.data.Value;
import dev.convene.runtime.core.message.ExchangeMessage.FenceData;
import dev.convene.runtime.core.message.ExchangeMessage.Snapshot;
import dev.convene.runtime.core.platform.MemoryBudget;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/**
 * The limit on what a fence carries. The pieces state their weight, so no test holds a gigabyte.
 */
class FencePayloadTest {
  private final List<String> notices = new ArrayList<>();
  private final FencePayload payload =
      new FencePayload(new MemoryBudget(8L << 30).account(), "short", notices::add);

  private static FenceData piece(long weight) {
    return new FenceData(Status.SUCCESS, Map.of(), Map.of("key", "value"), weight, 0);
  }

  @Test
  void aHundredThousandRanksOfFourKilobytesFit() {
    Map<String, Value> values = new HashMap<>();
    for (int key = 0; key < 16; key++) {
      values.put("btl.tcp.5.0." + key, Value.of(new byte[256]));
    }
    long perHost = 100 * Quota.weight(new Snapshot(1, values, Set.of(), true, true, false, false));

    for (int host = 0; host < 1000; host++) {
      payload.add(piece(perHost));
    }

    assertThat(payload.take(false, 1)).hasSize(1001).allMatch(piece -> piece.status().isSuccess());
  }

  @Test
  void theLimitItselfFits() {
    payload.add(piece(FencePayload.LIMIT));

    assertThat(payload.take(false, 1)).hasSize(2).allMatch(piece -> piece.status().isSuccess());
    assertThat(notices).isEmpty();
  }

  @Test
  void oneByteMoreFailsTheFenceOnceAndDropsItsData() {
    payload.add(piece(FencePayload.LIMIT));
    payload.add(piece(1));
    payload.add(piece(1));

    assertThat(payload.take(false, 7))
        .containsExactly(new FenceData(Status.OUT_OF_RESOURCE, Map.of(), Map.of(), 0, 7));
    assertThat(notices)
        .containsExactly("a fence failed, since it may carry 1024 MiB between hosts at most");
  }
}
