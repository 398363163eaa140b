package dev.convene.trace.report;

import dev.convene.trace.replay.Call;
import dev.convene.trace.replay.Observer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/**
 * The timeline of the page, in a bounded size. It keeps every call for as long as they fit. After
 * that, neighbours that together are shorter than a grain become one span, and the grain doubles
 * until they fit again. So a long call is always kept as it was.
 */
final class Timeline implements Observer {
  private static final int MOST_SPANS = 100_000;

  /** Each track has a row for its calls, and then one for each depth of regions. */
  private static final int ROWS = 5;

  private static final class Span {
    long start;
    long end;
    long count;
    long busy;
    long waited;
    long bytes;

    /** Of its longest call. */
    long longest;

    int name;
    int peer;
    int comm;
    int culprit;

    void absorb(Span next) {
      culprit = next.waited > waited ? next.culprit : culprit;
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

  private final List<Call.Track> tracks;
  private final List<List<Span>> rows = new ArrayList<>();
  private final int mostSpans;
  private Span spare = new Span();
  private int spans;
  private long grain = -1;

  Timeline(List<Call.Track> tracks) {
    this.tracks = tracks;
    mostSpans = Math.max(MOST_SPANS, 2 * ROWS * tracks.size());
    while (rows.size() < tracks.size() * ROWS) {
      rows.add(new ArrayList<>(0));
    }
  }

  @Override
  public void call(Call call) {
    add(call, 0);
  }

  @Override
  public void region(Call region) {
    if (region.depth + 1 < ROWS) {
      add(region, region.depth + 1);
    }
  }

  void write(Json json) throws IOException {
    json.key("grain").number(Math.max(0, grain));
    json.key("rows").open('[');
    for (int row = 0; row < rows.size(); row++) {
      if (!rows.get(row).isEmpty()) {
        Call.Track track = tracks.get(row / ROWS);
        json.open('[').numbers(track.number(), track.rank(), track.thread(), row % ROWS);
        long last = 0;
        for (Span span : rows.get(row)) {
          long length = span.end - span.start;
          json.numbers(span.start - last, length, length - span.busy, span.name, span.count);
          json.numbers(span.waited, span.culprit, span.bytes, span.peer, span.comm);
          last = span.end;
        }
        json.close(']');
      }
    }
    json.close(']');
  }

  private void add(Call call, int row) {
    Span span = spare;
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
    span.culprit = call.culprit;
    if (append(rows.get(call.track.number() * ROWS + row), span)) {
      spare = new Span();
      if (spans > mostSpans) {
        coarsen();
      }
    }
  }

  /** Whether the span stays one of its own. An open call, whose count is 0, always does. */
  private boolean append(List<Span> row, Span span) {
    if (!row.isEmpty() && span.end - row.getLast().start <= grain && span.count > 0) {
      row.getLast().absorb(span);
      return false;
    }
    spans++;
    return row.add(span);
  }

  private void coarsen() {
    while (spans > mostSpans / 4 * 3 && grain < Long.MAX_VALUE / 2) {
      grain = Math.max(1000, 2 * grain);
      spans = 0;
      rows.replaceAll(
          old -> {
            List<Span> row = new ArrayList<>(0);
            old.forEach(span -> append(row, span));
            return row;
          });
    }
  }
}
