package dev.convene.trace.report;

import static dev.convene.trace.report.JsonGenerators.writeNumbers;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.convene.trace.replay.ReplayListener;
import dev.convene.trace.replay.TimedCall;
import dev.convene.trace.replay.Transfers;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The page's timeline, bounded in size. It keeps every call while they fit. After that, consecutive
 * calls within the resolution are merged into one span, and the resolution doubles until the spans
 * fit again. A call that is longer than the resolution is never merged.
 */
final class HtmlTimeline implements ReplayListener {
  private static final int MAX_SPANS = 100_000;

  /** Each track has a row for its calls, and then one for each depth of regions. */
  private static final int ROWS = 5;

  private static final class MergedCalls {
    long start;
    long end;
    long count;
    long busy;
    long waited;
    long bytes;

    /** The duration of its longest call, whose name the span has. */
    long longest;

    int name;
    int peer;
    int comm;
    int waitedFor;

    /** Each peer's share of a single call. Merged calls have none. */
    List<Transfers.Share> shares = List.of();

    /** A call with many peers takes the space of several spans in the page. */
    int weight() {
      return Math.max(1, Math.ceilDiv(shares.size(), 2));
    }

    void merge(MergedCalls next) {
      shares = List.of();
      waitedFor = next.waited > waited ? next.waitedFor : waitedFor;
      if (next.longest > longest) {
        longest = next.longest;
        name = next.name;
      }
      end = next.end;
      count += next.count;
      busy += next.busy;
      waited += next.waited;
      bytes += next.bytes;
    }
  }

  private final List<TimedCall.Track> tracks;
  private final List<List<MergedCalls>> rows = new ArrayList<>();
  private final int maxSpans;
  private MergedCalls spare = new MergedCalls();
  private int spans;
  private boolean deeperRegions;
  private long resolution = -1;

  HtmlTimeline(List<TimedCall.Track> tracks) {
    this.tracks = tracks;
    maxSpans = Math.max(MAX_SPANS, 2 * ROWS * tracks.size());
    while (rows.size() < tracks.size() * ROWS) {
      rows.add(new ArrayList<>(0));
    }
  }

  @Override
  public void call(TimedCall call) {
    add(call, 0);
  }

  @Override
  public void region(TimedCall region) {
    if (region.depth + 1 < ROWS) {
      add(region, region.depth + 1);
    } else {
      deeperRegions = true;
    }
  }

  void write(JsonGenerator json) throws IOException {
    json.writeNumberField("resolution", Math.max(0, resolution));
    json.writeBooleanField("deeperRegions", deeperRegions);
    HtmlShares shares = new HtmlShares();
    json.writeArrayFieldStart("rows");
    for (int row = 0; row < rows.size(); row++) {
      // A thread that makes no call in the time range still has its row: it is computing.
      if (row % ROWS == 0 || !rows.get(row).isEmpty()) {
        TimedCall.Track track = tracks.get(row / ROWS);
        json.writeStartArray();
        writeNumbers(json, track.number(), track.rank(), track.thread(), row % ROWS);
        long last = 0;
        for (MergedCalls span : rows.get(row)) {
          long length = span.end - span.start;
          writeNumbers(json, span.start - last, length, length - span.busy, span.name, span.count);
          writeNumbers(json, span.waited, span.waitedFor, span.bytes, span.peer, span.comm);
          json.writeNumber(shares.indexOf(span.shares));
          last = span.end;
        }
        json.writeEndArray();
      }
    }
    json.writeEndArray();
    shares.write(json);
  }

  private void add(TimedCall call, int row) {
    MergedCalls span = spare;
    span.start = call.start;
    span.end = call.end;
    span.count = call.open ? 0 : call.count;
    span.busy = call.busy();
    span.longest = span.busy;
    span.waited = call.waited;
    span.bytes = call.bytes;
    span.name = call.name.number();
    span.peer = call.peer;
    span.comm = call.comm == null ? -1 : call.comm.number();
    span.waitedFor = call.waitedFor;
    if (append(rows.get(call.track.number() * ROWS + row), span)) {
      span.shares = HtmlShares.shortened(call.transfers.byPeer());
      spans += span.weight() - 1;
      spare = new MergedCalls();
      if (spans > maxSpans) {
        coarsen();
      }
    }
  }

  /**
   * Appends a span, or merges it into the previous one and returns false. An open call, whose count
   * is 0, is never merged.
   */
  private boolean append(List<MergedCalls> row, MergedCalls span) {
    if (!row.isEmpty() && span.end - row.getLast().start <= resolution && span.count > 0) {
      spans -= row.getLast().weight() - 1;
      row.getLast().merge(span);
      return false;
    }
    spans += span.weight();
    return row.add(span);
  }

  private void coarsen() {
    while (spans > maxSpans / 4 * 3 && resolution < Long.MAX_VALUE / 2) {
      resolution = Math.max(1000, 2 * resolution);
      spans = 0;
      rows.replaceAll(
          old -> {
            List<MergedCalls> row = new ArrayList<>(0);
            old.forEach(span -> append(row, span));
            return row;
          });
    }
  }
}
