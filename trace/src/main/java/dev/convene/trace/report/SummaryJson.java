package dev.convene.trace.report;

import static dev.convene.trace.report.JsonGenerators.writeStringArray;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.util.MinimalPrettyPrinter;
import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.LogHeader;
import dev.convene.trace.model.Trace;
import dev.convene.trace.model.TracedComm;
import dev.convene.trace.model.TracedRank;
import dev.convene.trace.replay.RankProfile;
import dev.convene.trace.source.SourceLine;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/** Writes summary.json: every total, for programs to read. docs/tracing.md lists its keys. */
record SummaryJson(
    Trace trace, List<RankProfile> profiles, Findings findings, List<TracedComm> comms) {
  private static final int VERSION = 1;

  private interface Rows<T> {
    void write(JsonGenerator json, T item) throws IOException;
  }

  /** Starts a line at each top-level key and at each row, so that grep can pick rows. */
  private static final class OneRowPerLine extends MinimalPrettyPrinter {
    private static final long serialVersionUID = 1;

    @Override
    public void writeStartObject(JsonGenerator json) throws IOException {
      json.writeRaw(json.getOutputContext().getParent().inArray() ? "\n{" : "{");
    }

    @Override
    public void writeObjectEntrySeparator(JsonGenerator json) throws IOException {
      json.writeRaw(json.getOutputContext().getParent().inRoot() ? ",\n" : ",");
    }
  }

  void write(OutputStream out) throws IOException {
    try (JsonGenerator json = JsonGenerators.create(out)) {
      json.setPrettyPrinter(new OneRowPerLine());
      json.writeStartObject();
      heading(json);
      section(json, "ranks", profiles, SummaryJson::rank);
      section(json, "calls", profiles, (rows, profile) -> calls(rows, profile, false));
      section(json, "regions", profiles, (rows, profile) -> calls(rows, profile, true));
      section(json, "openCalls", profiles, SummaryJson::openCalls);
      section(json, "longestWaits", findings.longestWaits().rows(), SummaryJson::longestWait);
      section(json, "messages", profiles, SummaryJson::messages);
      section(json, "communicators", comms, SummaryJson::communicator);
      json.writeEndObject();
      json.writeRaw('\n');
    }
  }

  private void heading(JsonGenerator json) throws IOException {
    json.writeNumberField("version", VERSION);
    json.writeStringField("commandLine", trace.manifest().command());
    json.writeNumberField("rankCount", trace.size());
    json.writeNumberField("seconds", seconds(trace.end()));
    Optional<RankProfile> slow = findings.slowRank();
    if (slow.isPresent()) {
      json.writeFieldName("waitedFor");
      startRow(json, slow.get());
      json.writeNumberField("seconds", seconds(slow.get().caused()));
      json.writeEndObject();
    }
    json.writeFieldName("notes");
    writeStringArray(json, findings.notes());
  }

  private static <T> void section(JsonGenerator json, String name, List<T> items, Rows<T> rows)
      throws IOException {
    json.writeArrayFieldStart(name);
    for (T item : items) {
      rows.write(json, item);
    }
    json.writeEndArray();
  }

  private static void startRow(JsonGenerator json, RankProfile profile) throws IOException {
    json.writeStartObject();
    json.writeNumberField("rank", profile.rank().number());
  }

  private static void rank(JsonGenerator json, RankProfile profile) throws IOException {
    TracedRank rank = profile.rank();
    LogHeader header = rank.header();
    startRow(json, profile);
    json.writeStringField("host", header.host());
    json.writeStringField("namespace", header.job());
    json.writeNumberField("rankInJob", header.rank());
    json.writeNumberField("seconds", seconds(profile.runtime()));
    json.writeNumberField("mpiSeconds", seconds(profile.inMpi()));
    json.writeNumberField("waitingSeconds", seconds(profile.waiting()));
    json.writeNumberField("causedSeconds", seconds(profile.caused()));
    if (header.stopped() != 0) {
      json.writeNumberField("timelineStops", seconds(rank.time(header.stopped())));
    }
    json.writeEndObject();
  }

  private static void calls(JsonGenerator json, RankProfile profile, boolean regions)
      throws IOException {
    for (var call : profile.calls()) {
      if ((call.getKey().category() == CallCategory.REGION) == regions) {
        RankProfile.Totals totals = call.getValue();
        startRow(json, profile);
        json.writeStringField("name", call.getKey().text());
        json.writeNumberField("count", totals.count);
        json.writeNumberField("seconds", seconds(totals.time));
        if (!regions) {
          json.writeNumberField("bytes", totals.bytes);
        }
        json.writeEndObject();
      }
    }
  }

  private static void openCalls(JsonGenerator json, RankProfile profile) throws IOException {
    for (RankProfile.OpenCall call : profile.openCalls()) {
      startRow(json, profile);
      json.writeStringField("name", call.name().text());
      json.writeNumberField("thread", call.thread());
      json.writeNumberField("since", seconds(call.since()));
      if (call.comm().isPresent()) {
        json.writeStringField("communicator", call.comm().get().hexId());
      }
      if (call.peer() >= 0) {
        json.writeNumberField("peer", call.peer());
      }
      json.writeEndObject();
    }
  }

  private static void longestWait(JsonGenerator json, LongestWaits.Row<SourceLine> row)
      throws IOException {
    SourceLine place = row.place();
    json.writeStartObject();
    json.writeStringField("name", row.name().text());
    if (place.line() > 0) {
      json.writeStringField("file", place.file());
      json.writeNumberField("line", place.line());
    } else {
      json.writeStringField("whyNoLine", place.whyNoLine());
    }
    if (!place.function().isEmpty()) {
      json.writeStringField("function", place.function());
    }
    json.writeNumberField("count", row.totals().count);
    json.writeNumberField("seconds", seconds(row.totals().time));
    section(json, "ranks", List.copyOf(row.ranks()), (ranks, rank) -> ranks.writeNumber(rank));
    json.writeEndObject();
  }

  private static void messages(JsonGenerator json, RankProfile profile) throws IOException {
    for (var sent : new TreeMap<>(profile.sent()).entrySet()) {
      json.writeStartObject();
      json.writeNumberField("from", profile.rank().number());
      json.writeNumberField("to", sent.getKey());
      json.writeNumberField("count", sent.getValue().count);
      json.writeNumberField("bytes", sent.getValue().bytes);
      json.writeEndObject();
    }
  }

  private static void communicator(JsonGenerator json, TracedComm comm) throws IOException {
    json.writeStartObject();
    json.writeStringField("id", comm.hexId());
    json.writeStringField("name", comm.name());
    json.writeStringField("kind", comm.kind());
    json.writeArrayFieldStart("members");
    for (int[] group : comm.groups()) {
      for (int rank : group) {
        json.writeNumber(rank);
      }
    }
    json.writeEndArray();
    if (comm.groups().size() > 1) {
      section(
          json, "groups", comm.groups(), (rows, group) -> rows.writeArray(group, 0, group.length));
    }
    if (comm.parent().isPresent()) {
      json.writeStringField("parent", comm.parent().get().hexId());
      json.writeStringField("madeBy", comm.madeBy());
    }
    json.writeEndObject();
  }

  /** A decimal keeps every nanosecond, which a double would not. */
  private static BigDecimal seconds(long nanoseconds) {
    return BigDecimal.valueOf(nanoseconds, 9);
  }
}
