package dev.convene.trace.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.convene.ranklog.log.LogHeader;
import dev.convene.trace.model.CallName;
import dev.convene.trace.model.NumberText;
import dev.convene.trace.model.Trace;
import dev.convene.trace.model.TracedComm;
import dev.convene.trace.model.TracedRank;
import dev.convene.trace.replay.RankProfile;
import dev.convene.trace.replay.Replay;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;

/** report.html: a template with its style, its script and the trace's figures put into it. */
record HtmlReport(
    Trace trace,
    Replay replay,
    Findings findings,
    List<TracedComm> comms,
    HtmlTimeline timeline,
    HtmlArrows arrows,
    TimeRange range) {
  private static final int MOST_COMMUNICATORS = 1000;
  private static final int MOST_CELLS = 96;

  void write(Json json) throws IOException {
    String[] halves =
        resource("report.html")
            .replace("/*STYLE*/", resource("report.css"))
            .replace("/*SCRIPT*/", scripts())
            .split("DATA", 2);
    json.raw(halves[0].getBytes(UTF_8)).open('{');
    heading(json);
    ranks(json);
    calls(json);
    traffic(json);
    communicators(json);
    timeline.write(json);
    arrows.write(json);
    json.close('}').raw(halves[1].getBytes(UTF_8));
  }

  private void heading(Json json) throws IOException {
    LogHeader first = trace.ranks().getFirst().header();
    json.key("command").string(trace.manifest().command()).key("program").string(first.program());
    json.key("library").string(first.library()).key("failure").string(trace.manifest().failure());
    json.key("time").string(findings.time()).key("waiting").string(findings.waiting());
    json.key("culprit").number(findings.slowRank().map(slow -> slow.rank().number()).orElse(-1));
    json.key("notes").strings(findings.notes()).key("size").number(trace.size());
    json.key("from").number(range.from()).key("to").number(Math.min(range.to(), trace.end()));
  }

  private void ranks(Json json) throws IOException {
    json.key("ranks").open('[');
    for (RankProfile profile : replay.profiles()) {
      TracedRank rank = profile.rank();
      LogHeader header = rank.header();
      json.open('[').number(rank.number()).string(header.host());
      json.numbers(profile.runtime(), profile.inMpi(), profile.waiting(), profile.caused());
      json.numbers(rank.time(header.origin()), trace.endOf(rank));
      json.number(header.stopped() == 0 ? -1 : rank.time(header.stopped())).close(']');
    }
    json.close(']');
  }

  private void calls(Json json) throws IOException {
    json.key("names").open('[');
    for (CallName name : trace.names()) {
      json.strings(List.of(name.text(), name.category().name()));
    }
    json.close(']').key("calls").open('[');
    for (var call : findings.calls()) {
      RankProfile.Totals totals = call.getValue();
      json.open('[')
          .numbers(call.getKey().number(), totals.count, totals.time, totals.bytes)
          .close(']');
    }
    json.close(']');
  }

  /** In a large job, a cell stands for a few neighbouring ranks. */
  private void traffic(Json json) throws IOException {
    int group = Math.ceilDiv(trace.size(), MOST_CELLS);
    int side = Math.ceilDiv(trace.size(), group);
    long[] cells = new long[2 * side * side];
    for (RankProfile profile : replay.profiles()) {
      for (var sent : profile.sent().entrySet()) {
        int cell = 2 * (profile.rank().number() / group * side + sent.getKey() / group);
        cells[cell] += sent.getValue().count;
        cells[cell + 1] += sent.getValue().bytes;
      }
    }
    json.key("group").number(group).key("traffic").open('[').numbers(cells).close(']');
  }

  private void communicators(Json json) throws IOException {
    json.key("commCount").number(comms.size()).key("comms").open('[');
    for (TracedComm comm : comms.subList(0, Math.min(comms.size(), MOST_COMMUNICATORS))) {
      RankProfile.Totals totals = replay.totalOf(comm);
      json.open('[').numbers(comm.number(), comm.parent().map(TracedComm::number).orElse(-1));
      json.string(comm.hexId()).string(comm.name()).string(comm.madeBy());
      json.strings(comm.groups().stream().map(NumberText::ranges).toList());
      json.numbers(totals.count, totals.time).close(']');
    }
    json.close(']');
  }

  private static String scripts() throws IOException {
    return resource("parts.js")
        + resource("tables.js")
        + resource("traffic.js")
        + resource("timeline.js");
  }

  private static String resource(String name) throws IOException {
    try (InputStream in = requireNonNull(HtmlReport.class.getResourceAsStream(name), name)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
