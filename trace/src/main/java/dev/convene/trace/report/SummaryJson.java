package dev.convene.trace.report;

import dev.convene.ranklog.log.CallCategory;
import dev.convene.ranklog.log.LogHeader;
import dev.convene.trace.model.Trace;
import dev.convene.trace.model.TracedComm;
import dev.convene.trace.model.TracedRank;
import dev.convene.trace.replay.RankProfile;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;

/** summary.json: every total, for programs to read. */
record SummaryJson(
    Trace trace, List<RankProfile> profiles, Findings findings, List<TracedComm> comms) {
  private static final int VERSION = 1;

  void write(Json json) throws IOException {
    json.open('{')
        .key("version")
        .number(VERSION)
        .key("commandLine")
        .string(trace.manifest().command());
    json.key("rankCount").number(trace.size()).key("seconds").seconds(trace.end());
    Optional<RankProfile> culprit = findings.slowRank();
    if (culprit.isPresent()) {
      json.line().key("waitedFor").open('{').key("rank").number(culprit.get().rank().number());
      json.key("seconds").seconds(culprit.get().caused()).close('}');
    }
    json.line().key("notes").strings(findings.notes());
    section(json, "ranks", profiles, SummaryJson::rank);
    section(json, "calls", profiles, (out, profile) -> calls(out, profile, false));
    section(json, "regions", profiles, (out, profile) -> calls(out, profile, true));
    section(json, "openCalls", profiles, SummaryJson::openCalls);
    section(json, "messages", profiles, SummaryJson::messages);
    section(json, "communicators", comms, SummaryJson::communicator);
    json.close('}').raw(new byte[] {'\n'});
  }

  private interface Rows<T> {
    void write(Json json, T item) throws IOException;
  }

  private static <T> void section(Json json, String name, List<T> items, Rows<T> rows)
      throws IOException {
    json.line().key(name).open('[');
    for (T item : items) {
      rows.write(json, item);
    }
    json.close(']');
  }

  private static Json row(Json json, RankProfile profile) throws IOException {
    return json.line().open('{').key("rank").number(profile.rank().number());
  }

  private static void rank(Json json, RankProfile profile) throws IOException {
    TracedRank rank = profile.rank();
    LogHeader header = rank.header();
    row(json, profile).key("host").string(header.host()).key("namespace").string(header.job());
    json.key("rankInJob").number(header.rank()).key("seconds").seconds(profile.runtime());
    json.key("mpiSeconds").seconds(profile.inMpi());
    json.key("waitingSeconds").seconds(profile.waiting());
    json.key("causedSeconds").seconds(profile.caused());
    if (header.stopped() != 0) {
      json.key("timelineStops").seconds(rank.time(header.stopped()));
    }
    json.close('}');
  }

  private static void calls(Json json, RankProfile profile, boolean regions) throws IOException {
    for (var call : profile.calls()) {
      if ((call.getKey().category() == CallCategory.REGION) == regions) {
        RankProfile.Totals totals = call.getValue();
        row(json, profile).key("name").string(call.getKey().text());
        json.key("count").number(totals.count).key("seconds").seconds(totals.time);
        (regions ? json : json.key("bytes").number(totals.bytes)).close('}');
      }
    }
  }

  private static void openCalls(Json json, RankProfile profile) throws IOException {
    for (RankProfile.OpenCall call : profile.openCalls()) {
      row(json, profile).key("name").string(call.name().text());
      json.key("thread").number(call.thread()).key("since").seconds(call.since());
      if (call.comm().isPresent()) {
        json.key("communicator").string(call.comm().get().hexId());
      }
      (call.peer() < 0 ? json : json.key("peer").number(call.peer())).close('}');
    }
  }

  private static void messages(Json json, RankProfile profile) throws IOException {
    for (var sent : new TreeMap<>(profile.sent()).entrySet()) {
      json.line().open('{').key("from").number(profile.rank().number());
      json.key("to").number(sent.getKey()).key("count").number(sent.getValue().count);
      json.key("bytes").number(sent.getValue().bytes).close('}');
    }
  }

  private static void communicator(Json json, TracedComm comm) throws IOException {
    json.line().open('{').key("id").string(comm.hexId()).key("name").string(comm.name());
    members(json.key("kind").string(comm.kind()).key("members"), comm.groups());
    if (comm.groups().size() > 1) {
      json.key("groups").open('[');
      for (int[] group : comm.groups()) {
        members(json, List.of(group));
      }
      json.close(']');
    }
    if (comm.parent().isPresent()) {
      json.key("parent").string(comm.parent().get().hexId()).key("madeBy").string(comm.madeBy());
    }
    json.close('}');
  }

  private static void members(Json json, List<int[]> groups) throws IOException {
    json.open('[');
    for (int[] group : groups) {
      for (int rank : group) {
        json.number(rank);
      }
    }
    json.close(']');
  }
}
