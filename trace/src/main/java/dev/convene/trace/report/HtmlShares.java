package dev.convene.trace.report;

import static dev.convene.trace.report.JsonGenerators.writeNumbers;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.trace.replay.Transfers.Direction;
import dev.convene.trace.replay.Transfers.Share;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Each peer's share of the calls on the page. A program repeats its exchanges, so the page has each
 * distinct list of shares once, and a span has the index of its list.
 */
final class HtmlShares {
  private static final int MAX_PEERS = 6;

  /** The page's tooltip knows a direction by its index here. */
  private static final List<Direction> DIRECTIONS =
      List.of(Direction.SENT, Direction.RECEIVED, Direction.SEND_COMPLETED);

  private final Map<List<Share>, Integer> indexes = new LinkedHashMap<>();

  /**
   * Keeps the largest shares in each direction, and adds the rest up in one share. The peer of that
   * share is minus the number of ranks in it.
   */
  static List<Share> shortened(List<Share> shares) {
    if (shares.size() <= MAX_PEERS) {
      return shares;
    }
    List<Share> kept = new ArrayList<>();
    for (Direction direction : DIRECTIONS) {
      List<Share> sorted =
          shares.stream()
              .filter(share -> share.direction() == direction)
              .sorted(Comparator.comparingLong(Share::bytes).reversed())
              .toList();
      if (sorted.size() <= MAX_PEERS) {
        kept.addAll(sorted);
      } else {
        List<Share> rest = sorted.subList(MAX_PEERS - 1, sorted.size());
        kept.addAll(sorted.subList(0, MAX_PEERS - 1));
        kept.add(new Share(direction, -rest.size(), rest.stream().mapToLong(Share::bytes).sum()));
      }
    }
    return kept;
  }

  int indexOf(List<Share> shares) {
    return indexes.computeIfAbsent(shares, _ -> indexes.size());
  }

  void write(JsonGenerator json) throws IOException {
    json.writeArrayFieldStart("shares");
    for (List<Share> shares : indexes.keySet()) {
      json.writeStartArray();
      for (Share share : shares) {
        json.writeStartArray();
        writeNumbers(json, DIRECTIONS.indexOf(share.direction()), share.peer(), share.bytes());
        json.writeEndArray();
      }
      json.writeEndArray();
    }
    json.writeEndArray();
  }
}
