package dev.convene.trace.report;

import static dev.convene.trace.report.JsonGenerators.writeNumbers;
import static dev.convene.trace.report.JsonGenerators.writeStringArray;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonGenerator;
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
import java.io.OutputStream;
import java.util.List;

/**
 * Writes report.html: a template filled with the style sheet, the scripts, and the trace's data as
 * JSON. Rows are arrays to keep the page small, and the scripts read them by position.
 */
record HtmlReport(
    Trace trace,
    Replay replay,
    Findings findings,
    List<TracedComm> comms,
    HtmlTimeline timeline,
    HtmlArrows arrows,
    TimeRange range) {
  private static final int MAX_COMMUNICATORS = 1000;
  private static final int MAX_MATRIX_SIDE = 96;

  /** They become one script, in this order. */
  private static final List<String> SCRIPTS =
      List.of(
          "data",
          "format",
          "elements",
          "canvas",
          "tooltip",
          "table",
          "heading",
          "ranks",
          "calls",
          "communicators",
          "traffic",
          "timeline-rows",
          "timeline-view",
          "timeline-axes",
          "timeline-spans",
          "timeline-arrows",
          "timeline-tooltip",
          "timeline-picture",
          "timeline-input",
          "timeline");

  void write(OutputStream out) throws IOException {
    String[] halves =
        resource("report.html")
            .replace("/*STYLE*/", resource("report.css"))
            .replace("/*SCRIPT*/", scripts())
            .split("DATA", 2);
    out.write(halves[0].getBytes(UTF_8));
    try (JsonGenerator json = JsonGenerators.create(out)) {
      json.writeStartObject();
      heading(json);
      ranks(json);
      calls(json);
      traffic(json);
      communicators(json);
      timeline.write(json);
      arrows.write(json);
      json.writeEndObject();
    }
    out.write(halves[1].getBytes(UTF_8));
  }

  private void heading(JsonGenerator json) throws IOException {
    LogHeader first = trace.ranks().getFirst().header();
    json.writeStringField("command", trace.manifest().command());
    json.writeStringField("program", first.program());
    json.writeStringField("library", first.library());
    json.writeStringField("failure", trace.manifest().failure());
    json.writeStringField("time", findings.time());
    json.writeStringField("waiting", findings.waiting());
    json.writeNumberField(
        "slowRank", findings.slowRank().map(slow -> slow.rank().number()).orElse(-1));
    json.writeBooleanField("hung", findings.isStuck());
    json.writeFieldName("notes");
    writeStringArray(json, findings.notes());
    json.writeNumberField("size", trace.size());
    json.writeNumberField("from", range.from());
    json.writeNumberField("to", Math.min(range.to(), trace.end()));
  }

  private void ranks(JsonGenerator json) throws IOException {
    json.writeArrayFieldStart("ranks");
    for (RankProfile profile : replay.profiles()) {
      TracedRank rank = profile.rank();
      LogHeader header = rank.header();
      json.writeStartArray();
      json.writeNumber(rank.number());
      json.writeString(header.host());
      writeNumbers(json, profile.runtime(), profile.inMpi(), profile.waiting(), profile.caused());
      writeNumbers(json, rank.time(header.origin()), trace.endOf(rank));
      json.writeNumber(header.stopped() == 0 ? -1 : rank.time(header.stopped()));
      json.writeNumber(profile.stuckTime());
      writeStringArray(
          json, profile.openCalls().stream().map(call -> call.name().text()).distinct().toList());
      json.writeEndArray();
    }
    json.writeEndArray();
  }

  private void calls(JsonGenerator json) throws IOException {
    json.writeArrayFieldStart("names");
    for (CallName name : trace.names()) {
      writeStringArray(json, List.of(name.text(), name.category().name()));
    }
    json.writeEndArray();
    json.writeArrayFieldStart("calls");
    for (var call : findings.calls()) {
      RankProfile.Totals totals = call.getValue();
      json.writeStartArray();
      writeNumbers(json, call.getKey().number(), totals.count, totals.time, totals.bytes);
      json.writeEndArray();
    }
    json.writeEndArray();
  }

  /** The communication matrix. In a large job, a row or column covers several consecutive ranks. */
  private void traffic(JsonGenerator json) throws IOException {
    int group = Math.ceilDiv(trace.size(), MAX_MATRIX_SIDE);
    int side = Math.ceilDiv(trace.size(), group);
    long[] cells = new long[2 * side * side];
    for (RankProfile profile : replay.profiles()) {
      for (var sent : profile.sent().entrySet()) {
        int cell = 2 * (profile.rank().number() / group * side + sent.getKey() / group);
        cells[cell] += sent.getValue().count;
        cells[cell + 1] += sent.getValue().bytes;
      }
    }
    json.writeNumberField("group", group);
    json.writeFieldName("traffic");
    json.writeArray(cells, 0, cells.length);
  }

  private void communicators(JsonGenerator json) throws IOException {
    json.writeNumberField("commCount", comms.size());
    json.writeArrayFieldStart("comms");
    for (TracedComm comm : comms.subList(0, Math.min(comms.size(), MAX_COMMUNICATORS))) {
      RankProfile.Totals totals = replay.totalOf(comm);
      json.writeStartArray();
      writeNumbers(json, comm.number(), comm.parent().map(TracedComm::number).orElse(-1));
      json.writeString(comm.hexId());
      json.writeString(comm.name());
      json.writeString(comm.madeBy());
      writeStringArray(json, comm.groups().stream().map(NumberText::ranges).toList());
      writeNumbers(json, totals.count, totals.time);
      json.writeEndArray();
    }
    json.writeEndArray();
  }

  private static String scripts() throws IOException {
    StringBuilder text = new StringBuilder();
    for (String script : SCRIPTS) {
      text.append(resource(script + ".js"));
    }
    return text.toString();
  }

  private static String resource(String name) throws IOException {
    try (InputStream in = requireNonNull(HtmlReport.class.getResourceAsStream(name), name)) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }
}
